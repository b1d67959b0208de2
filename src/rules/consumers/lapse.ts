import { type Command, consumerLock, oneByOne } from "../command.js";
import { ConsumerState } from "./consumer-state.js";
import { passKeysOn } from "./key-order.js";
import { reviewRemovals } from "./removed-messages.js";
import { clearVoided } from "./voided-holds.js";

const HOLDS_PER_STEP = 1000;

/**
 * Ends the leases and delays whose time has come. No timer does this: every command that depends on it does it first.
 * It also goes on with a seek that is not finished. Returns whether some are still left.
 */
export async function lapseDue(state: ConsumerState, now: number): Promise<boolean> {
  const { tx, consumer } = state;
  if (consumer.clearing !== undefined && (await clearVoided(state))) return true;
  if (consumer.nextDueAt === null || consumer.nextDueAt > now) return false;
  for (const hold of await tx.dueHolds(consumer.name, now, HOLDS_PER_STEP)) state.lapse(hold, now);
  await passKeysOn(state);
  await state.flush();
  const nextDueAt = (await tx.firstDueAt(consumer.name)) ?? null;
  state.update({ nextDueAt });
  return nextDueAt !== null && nextDueAt <= now;
}

/** Brings a consumer up to date with the time and with removals. Returns whether there is more to do. */
export async function review(state: ConsumerState, now: number): Promise<boolean> {
  const hasMore = (await lapseDue(state, now)) || (await reviewRemovals(state));
  await passKeysOn(state);
  return hasMore;
}

/** For cleanup, and for a reader of the consumer's counts. Returns whether there is more to do. */
export const reviewConsumer: Command<{ consumer: string }, boolean> = oneByOne(consumerLock, async (tx, input, now) => {
  const consumer = await tx.consumer(input.consumer);
  if (consumer === undefined) return false;
  const state = new ConsumerState(tx, consumer);
  const hasMore = await review(state, now);
  await state.save();
  return hasMore;
});
