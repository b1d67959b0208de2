// What a consumer does when messages are removed from under it.
import { type Gap, joinGaps, OLDEST } from "../../model/position.js";
import type { Hold } from "../ports/consumer-rows.js";
import { hasHolds } from "../retention/delivery-status.js";
import { findGap } from "../retention/gaps.js";
import type { ConsumerState } from "./consumer-state.js";

/**
 * Tells the consumer of removals among the messages that have no hold: those beyond its high-water mark, and those that
 * wait behind a blocked key, or did from `unblockedFrom` until just now. Call it after reading them, and before moving.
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
  // A removal that is no news to it need not cost a write: asking again gives the same answer.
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

/** Tells the consumer if retention took messages that it had holds on, above `after` and up to `through`. */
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

/** Drops holds whose messages are gone. A dead letter is no gap, since the consumer has had its message. */
export async function dropOrphans(state: ConsumerState, orphans: readonly Hold[]): Promise<void> {
  const owed = orphans.filter((hold) => hold.state !== "dead").map((hold) => hold.messageId);
  for (const hold of orphans) state.drop(hold);
  if (owed.length > 0) await noteHeldRemovals(state, Math.min(...owed) - 1, Math.max(...owed));
}

const ORPHANS_PER_STEP = 1000;

/** Brings the consumer up to date with all removals. Returns whether there is more to do. */
export async function reviewRemovals(state: ConsumerState): Promise<boolean> {
  const { tx, consumer } = state;
  const { lastRemoval, removedThrough } = await tx.removalState();
  if (consumer.reviewed >= lastRemoval) return false;
  await noteUnreadRemovals(state);
  await state.flush();
  const orphans = hasHolds(consumer) ? await tx.orphanHolds(consumer.name, removedThrough, ORPHANS_PER_STEP) : [];
  await dropOrphans(state, orphans);
  if (orphans.length === ORPHANS_PER_STEP) return true;
  state.update({ reviewed: lastRemoval });
  return false;
}

function noteGap(state: ConsumerState, gap: Gap): void {
  const { lastGap, hasUnreportedGap } = state.consumer;
  state.update({ lastGap: joinGaps(hasUnreportedGap ? lastGap : null, gap), hasUnreportedGap: true });
}
