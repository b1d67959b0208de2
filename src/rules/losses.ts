// What a consumer does when messages are removed from under it.
import { type Gap, joinGaps } from "../model/position.js";
import { hasHolds } from "./claims.js";
import type { Hold } from "./consumer-rows.js";
import { findGap } from "./gaps.js";
import type { Ledger } from "./ledger.js";

/** Tells the consumer of removals beyond its high-water mark. Call it after reading on from there, and before moving. */
export async function noteUnreadLosses(ledger: Ledger): Promise<void> {
  const { reached: after, told } = ledger.consumer;
  const { gap, state } = await findGap(ledger.tx, ledger.selection.patterns, { after, told });
  // A removal that is no news to it need not cost a write: asking again gives the same answer.
  if (gap !== null) noteGap(ledger, gap, state.lastRemoval);
  else ledger.consumer.told = state.lastRemoval;
}

/** Tells the consumer if retention took messages that it had passed but not settled, above `after` and up to `through`. */
export async function noteHeldLosses(ledger: Ledger, after: number, through: number): Promise<void> {
  const { gap } = await findGap(ledger.tx, ledger.selection.patterns, { after, through, told: 0, onlyForced: true });
  const { lastGap, told } = ledger.consumer;
  const isKnown =
    gap !== null && lastGap !== null && lastGap.afterId <= gap.afterId && lastGap.throughId >= gap.throughId;
  if (gap !== null && !isKnown) noteGap(ledger, gap, told);
}

/** Drops holds whose messages are gone. A dead letter goes quietly, since the consumer has had its message. */
export async function dropOrphans(ledger: Ledger, orphans: readonly Hold[]): Promise<void> {
  const owed = orphans.filter((hold) => hold.state !== "dead").map((hold) => hold.messageId);
  for (const hold of orphans) ledger.remove(hold);
  if (owed.length > 0) await noteHeldLosses(ledger, Math.min(...owed) - 1, Math.max(...owed));
}

const ORPHANS_PER_STEP = 1000;

/** Brings the consumer up to date with all removals. Returns whether there is more to do. */
export async function reviewRemovals(ledger: Ledger): Promise<boolean> {
  const { tx, consumer } = ledger;
  const { lastRemoval, removedThrough } = await tx.removalState();
  if (consumer.reviewed >= lastRemoval) return false;
  await noteUnreadLosses(ledger);
  await ledger.flush();
  const orphans = hasHolds(consumer) ? await tx.orphanHolds(consumer.name, removedThrough, ORPHANS_PER_STEP) : [];
  await dropOrphans(ledger, orphans);
  if (orphans.length === ORPHANS_PER_STEP) return true;
  ledger.update({ reviewed: lastRemoval });
  return false;
}

function noteGap(ledger: Ledger, gap: Gap, told: number): void {
  const { lastGap, isGapUntold } = ledger.consumer;
  ledger.update({ lastGap: joinGaps(isGapUntold ? lastGap : null, gap), isGapUntold: true, told });
}
