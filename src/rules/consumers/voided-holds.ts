// A consumer can have millions of holds, so a seek or a deletion voids them in steps.
import { UNSETTLED_STATES } from "../ports/consumer-rows.js";
import type { ConsumerState } from "./consumer-state.js";

const HOLDS_PER_STEP = 1000;

/**
 * Deletes some of the holds that a seek has voided, and returns whether any may be left. Until none is, the consumer
 * hands out nothing, and each command that would takes a step instead. So it is finished after a crash too.
 */
export async function clearVoided(state: ConsumerState): Promise<boolean> {
  const { tx, consumer } = state;
  if (consumer.clearing === undefined) return false;
  await state.flush();
  const lots = await Promise.all([
    tx.holdsIn(consumer.name, UNSETTLED_STATES, 0, HOLDS_PER_STEP),
    tx.holdsIn(consumer.name, ["dead"], consumer.clearing.keepsDeadThrough, HOLDS_PER_STEP),
  ]);
  for (const hold of lots.flat()) state.remove(hold);
  // Nothing waits for these keys any more.
  state.freedKeys.clear();
  await state.flush();
  const mayHaveMore = lots.some((holds) => holds.length === HOLDS_PER_STEP);
  if (!mayHaveMore) state.update({ clearing: undefined });
  return mayHaveMore;
}
