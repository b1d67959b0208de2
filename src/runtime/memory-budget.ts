import { getHeapStatistics } from "node:v8";
import { shareOfMemoryLimit } from "./memory-limit.js";

/** A share of the heap, for one kind of work in the whole process. Its users estimate what they take. */
export class MemoryBudget {
  usedBytes = 0;
  #limitBytes: number | undefined;

  constructor(
    private readonly shareOfHeap: number,
    private readonly maxBytes = Number.POSITIVE_INFINITY,
  ) {}

  /** Worked out at its first use, since budgets are made before the memory limit is known. */
  get limitBytes(): number {
    this.#limitBytes ??= Math.min(Math.floor(oldSpaceBytes() * this.shareOfHeap), this.maxBytes);
    return this.#limitBytes;
  }

  get hasRoom(): boolean {
    return this.usedBytes < this.limitBytes;
  }
}

/**
 * V8's own limit includes the young generation, which keeps nothing for long, and is four times as large on Node 24.
 * It is half of a container's memory, but never under 256 MiB, which a small container does not have.
 */
function oldSpaceBytes(): number {
  const options = `${process.env.NODE_OPTIONS ?? ""} ${process.execArgv.join(" ")}`;
  const mebibytes = Number([...options.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)].at(-1)?.[1]);
  return Math.min(mebibytes * 2 ** 20 || shareOfMemoryLimit(1 / 2), getHeapStatistics().heap_size_limit);
}
