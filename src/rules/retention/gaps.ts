import type { Gap } from "../../model/position.js";
import {
  hasWildcard,
  isReserved,
  type PatternSet,
  patternsToRegex,
  segmentToRegex,
} from "../../model/topics/topics.js";
import type { MarkQuery, RemovalState, RetentionReads } from "../ports/retention-rows.js";

export type GapQuery = Pick<MarkQuery, "after" | "lastRemovalSeen"> & Partial<Omit<MarkQuery, "topics">>;

/**
 * Finds whether messages that a reader had yet to read were removed. Call it after reading the messages, so that any
 * removal that the read missed is already visible. The reader's `lastRemovalSeen` then becomes `removals.lastRemoval`.
 */
export async function findGap(
  reads: RetentionReads,
  patterns: PatternSet,
  query: GapQuery,
): Promise<{ gap: Gap | null; removals: RemovalState }> {
  const { after, lastRemovalSeen, through = Number.MAX_SAFE_INTEGER, since = 0, onlyForced = false } = query;
  const removals = await reads.removalState();
  if (removals.removedThrough <= after || removals.lastRemoval <= lastRemovalSeen || through <= after)
    return { gap: null, removals };
  const mark = await reads.lastMark({
    topics: markedTopics(patterns),
    after,
    through,
    lastRemovalSeen,
    since,
    onlyForced,
  });
  const gap = mark && { afterId: after, throughId: Math.min(mark.throughId, through), reason: mark.reason };
  return { gap: gap ?? null, removals };
}

/** The pattern under which `foldMarks` merges this topic's removal marks. */
export function foldedName(topic: string): string {
  return topic.includes(".") ? `${topic.slice(0, topic.indexOf("."))}.>` : ">";
}

/** Selects the removal marks of the reader's topics, and the folded marks that could cover them. */
function markedTopics({ patterns, exactTopics }: PatternSet): MarkQuery["topics"] {
  if (!patterns.some(hasWildcard)) {
    const folded = exactTopics.filter((topic) => !isReserved(topic)).flatMap((topic) => [">", foldedName(topic)]);
    return { names: [...exactTopics, ...new Set(folded)] };
  }
  const firstSegments = patterns.map((pattern) => segmentToRegex(pattern.split(".", 1)[0] as string));
  return { regex: `${patternsToRegex(patterns)}|^(?:(?:${firstSegments.join("|")})\\.)?>$` };
}
