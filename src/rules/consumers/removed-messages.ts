// What a consumer does when messages are removed from under it.
import { type Gap, joinGaps, OLDEST } from "../../model/position.js";
import type { Hold } from "../ports/consumer-rows.js";
import { hasHolds } from "../retention/delivery-status.js";
import { findGap } from "../retention/gaps.js";
import type { Ledger } from "./consumer-state.js";

/**
 * Tells the consumer of removals among the messages that have no hold: those beyond its high-water mark, and those that
 * wait behind a blocked key, or did from `unblockedFrom` until just now. Call it after reading them, and before moving.
 */
export async function noteUnreadLosses(ledger: Ledger, unblockedFrom?: number): Promise<void> {
  const { tx, consumer, selection } = ledger;
  const { reached, told } = consumer;
  const { gap: ahead, state } = await findGap(tx, selection.patterns, { after: reached, told });
  const gap = joinGaps(state.lastRemoval > told ? await gapBehindKeys(ledger, unblockedFrom) : null, ahead);
  if (gap !== null) noteGap(ledger, gap);
  // A removal that is no news to it need not cost a write: asking again gives the same answer.
  consumer.told = state.lastRemoval;
  if (!hasHolds(consumer)) consumer.heldSince = state.lastRemoval;
}

async function gapBehindKeys(ledger: Ledger, unblockedFrom = Number.POSITIVE_INFINITY): Promise<Gap | null> {
  const { tx, consumer, selection } = ledger;
  await ledger.flush();
  const [blocked] = consumer.counts.blocked === 0 ? [] : await tx.holdsIn(consumer.name, ["blocked"], OLDEST, 1);
  const first = Math.min(unblockedFrom, blocked?.messageId ?? Number.POSITIVE_INFINITY);
  if (first > consumer.reached) return null;
  const query = { after: first - 1, through: consumer.reached, told: consumer.told, onlyForced: true };
  return (await findGap(tx, selection.patterns, query)).gap;
}

/** Tells the consumer if retention took messages that it had holds on, above `after` and up to `through`. */
async function noteHeldLosses(ledger: Ledger, after: number, through: number): Promise<void> {
  const { lastGap, heldSince: told } = ledger.consumer;
  const { gap } = await findGap(ledger.tx, ledger.selection.patterns, { after, through, told, onlyForced: true });
  const isKnown =
    gap !== null && lastGap !== null && lastGap.afterId <= gap.afterId && lastGap.throughId >= gap.throughId;
  if (gap !== null && !isKnown) noteGap(ledger, gap);
}

/** Drops holds whose messages are gone. A dead letter is no gap, since the consumer has had its message. */
export async function dropOrphans(ledger: Ledger, orphans: readonly Hold[]): Promise<void> {
  const owed = orphans.filter((hold) => hold.state !== "dead").map((hold) => hold.messageId);
  for (const hold of orphans) ledger.drop(hold);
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

function noteGap(ledger: Ledger, gap: Gap): void {
  const { lastGap, isGapUntold } = ledger.consumer;
  ledger.update({ lastGap: joinGaps(isGapUntold ? lastGap : null, gap), isGapUntold: true });
}
