import { type Gap, joinGaps, positionAfter } from "../../model/position.js";
import { gapOfLoss } from "../../rules/retention/gaps.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import { type Page, PageBuilder, PageFilter, type PageSize } from "./page.js";
import type { TailOptions } from "./tail.js";

/** One page, from the newest message of a range towards the oldest. */
export async function readBackwards(deps: BrokerDeps, log: Log, options: TailOptions, size: PageSize): Promise<Page> {
  const { head } = log;
  const { selection, since, until } = options;
  const { patterns } = selection;
  const newest = Math.min(head, await log.endOf(options));
  // The snapshot id ignores `before`, or paging back would return older values of keys that were already read.
  const latest = options.latest && { ...options.latest, snapshotId: Math.min(head, await log.endOf({ until })) };
  const start = await log.locate(options.after, since, { patterns, end: newest });
  const filter = new PageFilter({ selection, since, latest }, deps.clock.now());
  const page = new PageBuilder(size, filter);
  while (page.wantsMore) {
    const through = page.reached === undefined ? newest : page.reached - 1;
    const slice = await log.readStored(patterns, { after: start.id, through, newestFirst: true, ...page.nextSlice });
    if (latest !== undefined) await filter.loadLatestIds(deps.store.reads, slice.messages, latest.snapshotId);
    page.add(slice);
  }
  // Removed messages are at the old end of the range, so only the last page reports their gap.
  const found = page.isAtEnd
    ? await log.findGap(patterns, {
        after: start.id,
        through: newest,
        lastRemovalSeen: start.lastRemovalSeen,
        since: since ?? 0,
      })
    : undefined;
  const gap =
    found === undefined
      ? await lossPassed(deps, options, page.reached ?? newest, newest)
      : joinGaps(start.gap, found.gap);
  deps.counters.countPage({ messages: page.messages, gap });
  return {
    messages: page.messages,
    removed: filter.removed,
    position: positionAfter(page.reached ?? Math.min(head, newest + 1)),
    hasMore: !page.isAtEnd,
    head,
    gap,
    isShared: false,
  };
}

/** A lost part lies in the middle of the range, and the last page's `before` may be below it. */
async function lossPassed(
  { store }: BrokerDeps,
  { after, since }: TailOptions,
  oldest: number,
  newest: number,
): Promise<Gap | null> {
  const removals = await store.reads.removalState();
  const { lostAfter, lostThrough } = removals;
  const passesAnEnd = [lostAfter + 1, lostThrough].some((id) => oldest < id && id <= newest);
  const query = { after: after.id, lastRemovalSeen: after.lastRemovalSeen, since: since ?? 0 };
  return passesAnEnd ? gapOfLoss(removals, query) : null;
}
