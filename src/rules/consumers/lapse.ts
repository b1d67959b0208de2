import { type Command, consumerLock, oneByOne } from "../command.js";
import { Ledger } from "./consumer-state.js";
import { passKeysOn } from "./key-order.js";
import { reviewRemovals } from "./removed-messages.js";
import { clearVoided } from "./voided-holds.js";

const HOLDS_PER_STEP = 1000;

/**
 * Ends the leases and delays whose time has come. No timer does this: every command that depends on it does it first.
 * It also goes on with a seek that is not finished. Returns whether some are still left.
 */
export async function lapseDue(ledger: Ledger, now: number): Promise<boolean> {
  const { tx, consumer } = ledger;
  if (consumer.clearing !== undefined && (await clearVoided(ledger))) return true;
  if (consumer.nextDueAt === null || consumer.nextDueAt > now) return false;
  for (const hold of await tx.dueHolds(consumer.name, now, HOLDS_PER_STEP)) ledger.lapse(hold, now);
  await passKeysOn(ledger);
  await ledger.flush();
  const nextDueAt = (await tx.firstDueAt(consumer.name)) ?? null;
  ledger.update({ nextDueAt });
  return nextDueAt !== null && nextDueAt <= now;
}

/** Brings a consumer up to date with the time and with removals. Returns whether there is more to do. */
export async function review(ledger: Ledger, now: number): Promise<boolean> {
  const hasMore = (await lapseDue(ledger, now)) || (await reviewRemovals(ledger));
  await passKeysOn(ledger);
  return hasMore;
}

/** For cleanup, and for a reader of the consumer's counts. Returns whether there is more to do. */
export const reviewConsumer: Command<{ consumer: string }, boolean> = oneByOne(consumerLock, async (tx, input, now) => {
  const consumer = await tx.consumer(input.consumer);
  if (consumer === undefined) return false;
  const ledger = new Ledger(tx, consumer);
  const hasMore = await review(ledger, now);
  await ledger.save();
  return hasMore;
});
