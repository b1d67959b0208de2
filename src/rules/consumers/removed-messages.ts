// How a consumer learns that messages were removed before it settled them.
import { type Gap, joinGaps, OLDEST } from "../../model/position.js";
import { type Hold, type HoldCheck, UNCHECKED_STATES } from "../ports/consumer-rows.js";
import type { LogState } from "../ports/tx.js";
import { findGap } from "../retention/gaps.js";
import type { ConsumerState } from "./consumer-state.js";
import { hasHolds } from "./unfinished.js";

/**
 * Records a gap if messages without a hold were removed: those above the high-water mark, and those waiting behind a
 * blocked key. `unblockedFrom` is the first id of any keys that were only just unblocked. Call it after reading the
 * messages, and before advancing the consumer.
 */
export async function noteUnreadRemovals(state: ConsumerState, unblockedFrom?: number): Promise<void> {
  const { tx, consumer, selection } = state;
  const { reached, lastRemovalSeen } = consumer;
  const { gap: ahead, removals } = await findGap(tx, selection.patterns, { after: reached, lastRemovalSeen });
  const gap = joinGaps(
    removals.lastRemoval > lastRemovalSeen ? await gapBehindKeys(state, unblockedFrom) : null,
    ahead,
  );
  if (gap !== null) noteGap(state, gap);
  // Set without `update`, to avoid a write. If it is not saved, the next check gives the same answer.
  consumer.lastRemovalSeen = removals.lastRemoval;
  if (!hasHolds(consumer)) consumer.heldSince = removals.lastRemoval;
}

async function gapBehindKeys(state: ConsumerState, unblockedFrom = Number.POSITIVE_INFINITY): Promise<Gap | null> {
  const { tx, consumer, selection } = state;
  await state.flush();
  const [blocked] = consumer.counts.blocked === 0 ? [] : await tx.holdsIn(consumer.name, ["blocked"], OLDEST, 1);
  const first = Math.min(unblockedFrom, blocked?.messageId ?? Number.POSITIVE_INFINITY);
  if (first > consumer.reached) return null;
  const query = {
    after: first - 1,
    through: consumer.reached,
    lastRemovalSeen: consumer.lastRemovalSeen,
    onlyForced: true,
  };
  return (await findGap(tx, selection.patterns, query)).gap;
}

/** Records a gap if retention removed messages that had holds, above `after` and up to `through`. */
async function noteHeldRemovals(state: ConsumerState, after: number, through: number): Promise<void> {
  const { lastGap, heldSince: lastRemovalSeen } = state.consumer;
  const { gap } = await findGap(state.tx, state.selection.patterns, {
    after,
    through,
    lastRemovalSeen,
    onlyForced: true,
  });
  const isKnown =
    gap !== null && lastGap !== null && lastGap.afterId <= gap.afterId && lastGap.throughId >= gap.throughId;
  if (gap !== null && !isKnown) noteGap(state, gap);
}

/** Drops holds whose messages are gone. A dead letter is not a gap, since its message was delivered. */
export async function dropOrphans(state: ConsumerState, orphans: readonly Hold[]): Promise<void> {
  const unsettled = orphans.filter((hold) => hold.state !== "dead").map((hold) => hold.messageId);
  for (const hold of orphans) state.drop(hold);
  if (unsettled.length > 0) await noteHeldRemovals(state, Math.min(...unsettled) - 1, Math.max(...unsettled));
}

export const CHECKS_PER_STEP = 1000;

/** Brings the consumer up to date with all removals. Returns whether there is more to do. */
export async function reviewRemovals(state: ConsumerState): Promise<boolean> {
  const { tx, consumer } = state;
  const { lastRemoval } = await tx.removalState();
  const isBehind = consumer.reviewed < lastRemoval;
  if (isBehind) {
    noteLogLoss(state, await tx.logState());
    await noteUnreadRemovals(state);
  }
  await state.flush();
  const checks = await tx.takeHoldChecks(consumer.name, CHECKS_PER_STEP);
  if (checks.length > 0) await dropOrphans(state, await orphansAmong(state, checks));
  if (checks.length === CHECKS_PER_STEP) return true;
  if (isBehind) state.update({ reviewed: lastRemoval });
  return false;
}

async function orphansAmong({ tx, consumer }: ConsumerState, checks: readonly HoldCheck[]): Promise<Hold[]> {
  // A removal under way may have looked at such a hold while it was still leased. Any later one adds its own check.
  if (checks.some(({ removal }) => removal === 0)) await tx.excludeCleanup();
  const ids = checks.map(({ messageId }) => messageId);
  const [holds, summaries] = await Promise.all([tx.holds(consumer.name, ids), tx.summariesById(ids)]);
  const stored = new Set(summaries.map(({ id }) => id));
  return holds.filter((hold) => !stored.has(hold.messageId) && !UNCHECKED_STATES.includes(hold.state));
}

/** Records a gap if a part of the log has been lost since the consumer was made. */
export function noteLogLoss(state: ConsumerState, { lostAfter, lostThrough }: LogState): void {
  const { lossSeen = 0, reached } = state.consumer;
  if (lostThrough <= lossSeen) return;
  state.update({ lossSeen: lostThrough });
  // It may have missed several losses. Those lie ahead of it, unless the last came to light after it had passed.
  const afterId = Math.max(lostAfter, lossSeen, reached < lostThrough ? reached : 0);
  noteLostStretch(state, { afterId, throughId: lostThrough, reason: "LOG_REPLACED" });
}

/** Records the gap once, however many ways the loss comes to light. */
export function noteLostStretch(state: ConsumerState, gap: Gap): void {
  if (gap.throughId <= (state.consumer.toldThrough ?? 0)) return;
  state.update({ toldThrough: gap.throughId });
  noteGap(state, gap);
}

function noteGap(state: ConsumerState, gap: Gap): void {
  const { lastGap, hasUnreportedGap } = state.consumer;
  state.update({ lastGap: joinGaps(hasUnreportedGap ? lastGap : null, gap), hasUnreportedGap: true });
}
