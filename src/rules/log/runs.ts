import { type Command, logLock, oneByOne } from "../command.js";
import type { LogState, Tx } from "../ports/tx.js";
import { lostStretchAt, withLoss } from "./losses.js";

/**
 * Opens a new run of ids and returns its first, which is the new head. A run is a range of consecutive ids, and each
 * start of a broker opens one.
 *
 * A run starts at the time in microseconds, and the log uses fewer than one id a microsecond. So a log that was
 * recreated, or restored from an older copy, does not reuse ids, and a position from the lost part falls between runs.
 */
export const openRun: Command<null, number> = oneByOne(logLock, async (tx, _, now) => {
  const [log, isCopy] = await Promise.all([tx.logState(), tx.isRestoredCopy()]);
  return startRun(tx, log, isCopy ? log.head : undefined, now);
});

/**
 * For a broker that has itself seen the log reach `id`. Other brokers' readers may be past the lost part by now, so the
 * loss is made to reach up to a new run.
 */
export const reportLostHead: Command<{ id: number }, void> = oneByOne(logLock, async (tx, { id }, now) => {
  const [log, gap] = await Promise.all([tx.logState(), lostStretchAt(tx, id)]);
  if (gap !== null && gap.throughId > log.lostThrough) await startRun(tx, log, gap.afterId, now);
});

async function startRun(tx: Tx, log: LogState, lostAfter: number | undefined, now: number): Promise<number> {
  const hasLoss = lostAfter !== undefined;
  // A reader takes a loss for known if it has seen a removal with so high a number, as it may have if the clock is behind.
  const firstId = Math.max(log.head + 1, now * 1000, hasLoss ? log.lastRemoval + 1 : 0);
  await tx.startRun({ lastId: log.head, firstId });
  await tx.saveLogState({
    ...(hasLoss ? withLoss(log, { afterId: lostAfter, throughId: firstId }, now) : log),
    head: firstId,
  });
  return firstId;
}

/**
 * Makes sure that no later message is dated before `instant`, and returns the head. A reader needs this to finish at
 * `until`: a publish that was dated a moment earlier may still be on its way to the disk.
 */
export const sealTime: Command<{ instant: number }, number> = oneByOne(logLock, async (tx, { instant }) => {
  const log = await tx.logState();
  if (log.lastCreatedAt < instant) await tx.saveLogState({ ...log, lastCreatedAt: instant });
  return log.head;
});

/** Reads the head as a command, so that it is ordered with this broker's publishes. */
export const readHead: Command<null, number> = oneByOne(logLock, async (tx) => (await tx.logState()).head);
