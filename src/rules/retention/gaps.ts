import type { Gap } from "../../model/position.js";
import type { PatternSet } from "../../model/topics/topics.js";
import type { MarkQuery, Removals, RetentionReads } from "../ports/retention-rows.js";
import { findLastMark } from "./mark-search.js";

export type GapQuery = Pick<MarkQuery, "after" | "lastRemovalSeen"> & Partial<Omit<MarkQuery, "topics">>;

/**
 * Finds whether messages that a reader had yet to read were removed. Call it after reading the messages, so that any
 * removal that the read missed is already visible. The reader's `lastRemovalSeen` then becomes `removals.lastRemoval`.
 */
export async function findGap(
  reads: RetentionReads,
  patterns: PatternSet,
  query: GapQuery,
): Promise<{ gap: Gap | null; removals: Removals; hasReadMarks: boolean }> {
  const { after, lastRemovalSeen, through = Number.MAX_SAFE_INTEGER, since = 0, onlyForced = false } = query;
  const removals = await reads.removalState();
  if (removals.removedThrough <= after || removals.lastRemoval <= lastRemovalSeen || through <= after)
    return { gap: null, removals, hasReadMarks: false };
  const mark = await findLastMark(reads, patterns, { after, through, lastRemovalSeen, since, onlyForced });
  const gap = mark && { afterId: after, throughId: Math.min(mark.throughId, through), reason: mark.reason };
  return { gap: gap ?? null, removals, hasReadMarks: true };
}

/**
 * The gap of a reader that has yet to pass a lost part of the log, and that began before the loss. `lostThrough` serves
 * as the number of that removal and as its time, since all three count microseconds.
 */
export function gapOfLoss({ lostAfter, lostThrough }: Removals, query: GapQuery): Gap | null {
  const { after, lastRemovalSeen, through = Number.MAX_SAFE_INTEGER, since = 0 } = query;
  const isOwed = Math.max(after, lastRemovalSeen, since * 1000) < lostThrough && Math.max(after, lostAfter) < through;
  return isOwed ? { afterId: after, throughId: lostThrough, reason: "LOG_REPLACED" } : null;
}
