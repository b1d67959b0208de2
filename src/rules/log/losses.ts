// How readers and consumers are told that a part of the log was lost, as in a restore from an older copy.
import { ANYONE } from "../../model/grants.js";
import type { Gap } from "../../model/position.js";
import { type Command, consumerLock, oneByOne } from "../command.js";
import { ConsumerState } from "../consumers/consumer-state.js";
import { noteLostStretch } from "../consumers/removed-messages.js";
import type { LogState, Tx } from "../ports/tx.js";

/** Counts the loss as a removal, so that each reader and consumer that exists now gets the gap when it is next looked at. */
export function withLoss(log: LogState, { afterId, throughId }: Omit<Gap, "reason">, now: number): LogState {
  const lastRemoval = Math.max(log.lastRemoval + 1, now * 1000, throughId);
  const removedThrough = Math.max(log.removedThrough, throughId);
  const lostAfter = log.lostThrough === 0 ? afterId : Math.min(log.lostAfter, afterId);
  return { ...log, lostAfter, lostThrough: throughId, lastRemoval, removedThrough };
}

/**
 * For a worker that has settled a receipt for the message `id`. Anyone can make up a receipt, so only its own consumer is
 * told. Returns whether the log has lost that id.
 */
export const reportLostReceipt: Command<{ consumer: string; id: number }, boolean> = oneByOne(
  consumerLock,
  async (tx, { consumer, id }) => {
    const gap = await lostStretchAt(tx, id);
    if (gap === null || (await tx.consumer(consumer)) === undefined) return false;
    const state = await ConsumerState.open(tx, consumer, ANYONE);
    noteLostStretch(state, gap);
    await state.save();
    return true;
  },
);

export async function lostStretchAt(tx: Tx, id: number): Promise<Gap | null> {
  const nextRun = await tx.nextRunIfBetween(id);
  if (nextRun === undefined) return null;
  return { afterId: (await tx.endOfRunBefore(nextRun)) ?? 0, throughId: nextRun, reason: "LOG_REPLACED" };
}
