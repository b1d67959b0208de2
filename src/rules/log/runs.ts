import { type Command, logLock, oneByOne } from "../command.js";
import { withLoss } from "./losses.js";

/**
 * Opens a new run of ids and returns its first, which is the new head. A run is a range of consecutive ids, and each
 * start of a broker opens one.
 *
 * A run starts at the time in microseconds, and the log uses fewer than one id a microsecond. So a log that was
 * recreated, or restored from an older copy, does not reuse ids, and a position from the lost part falls between runs.
 */
export const openRun: Command<null, number> = oneByOne(logLock, async (tx, _, now) => {
  const [log, isCopy] = await Promise.all([tx.logState(), tx.isRestoredCopy()]);
  // A reader takes a loss for known if it has seen a removal with so high a number, as it may have if the clock is behind.
  const firstId = Math.max(log.head + 1, now * 1000, isCopy ? log.lastRemoval + 1 : 0);
  await tx.startRun({ lastId: log.head, firstId });
  await tx.saveLogState({
    ...(isCopy ? withLoss(log, { afterId: log.head, throughId: firstId }, now) : log),
    head: firstId,
  });
  return firstId;
});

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
