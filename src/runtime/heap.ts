import { getHeapStatistics } from "node:v8";

/** V8's own figure includes the young generation, which holds nothing for long, and is four times as large on Node 24. */
export function lastingHeapBytes(): number {
  const options = `${process.env.NODE_OPTIONS ?? ""} ${process.execArgv.join(" ")}`;
  const mebibytes = Number([...options.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]);
  return Math.min(mebibytes * 2 ** 20 || Number.POSITIVE_INFINITY, getHeapStatistics().heap_size_limit);
}
