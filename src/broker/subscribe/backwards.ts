import { joinGaps, positionAfter } from "../../model/position.js";
import type { Runtime } from "../deps.js";
import type { Log } from "../log/log.js";
import { type Page, PageBuilder, type PageSize } from "./page.js";
import { Sieve } from "./page-filter.js";
import type { TailOptions } from "./tail.js";

/** One page, from the newest message of a range towards the oldest. */
export async function readBackwards(runtime: Runtime, log: Log, options: TailOptions, size: PageSize): Promise<Page> {
  const { head } = log;
  const { selection, since, until } = options;
  const { patterns } = selection;
  const newest = Math.min(head, await log.endOf(options));
  // Scrolling back must not turn up keys' older values, so the pin does not move with `before`.
  const latest = options.latest && { ...options.latest, pin: Math.min(head, await log.endOf({ until })) };
  const start = await log.locate(options.after, since, { patterns, end: newest });
  const sieve = new Sieve({ selection, since, latest }, runtime.clock.now());
  const page = new PageBuilder(size, sieve);
  while (page.wantsMore) {
    const through = page.reached === undefined ? newest : page.reached - 1;
    const slice = await log.readStored(patterns, { after: start.id, through, newestFirst: true, ...page.nextSlice });
    if (latest !== undefined) await sieve.learnLatest(runtime.store.reads, slice.messages, latest.pin);
    page.add(slice);
  }
  // A gap lies at the old end of the range, so it belongs to the page that gets there.
  const found = page.isAtEnd
    ? await log.findGap(patterns, { after: start.id, through: newest, told: start.told, since: since ?? 0 })
    : undefined;
  const gap = found === undefined ? null : joinGaps(start.gap, found.gap);
  runtime.counters.countPage({ messages: page.messages, gap });
  return {
    messages: page.messages,
    removed: sieve.removed,
    position: positionAfter(page.reached ?? Math.min(head, newest + 1)),
    hasMore: !page.isAtEnd,
    head,
    gap,
    isShared: false,
  };
}
