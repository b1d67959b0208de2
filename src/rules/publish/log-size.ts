import { formatBytes } from "../../model/bytes.js";
import { BrokerError } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";
import type { LogTotals } from "../ports/tx.js";

/** About what a message's row and its index entries take, beside its content. */
const ROW_BYTES = 200;

export const LOG_SIZE_FLAG = flagName("maxLogBytes");

/** Counted, and not read from the files, which on Postgres keep their size when messages are removed. */
export function logBytesOf({ messageBytes, messageCount }: LogTotals): number {
  return messageBytes + messageCount * ROW_BYTES;
}

/** A limit of 0 is none. A call that finds any room is stored whole, so no call is too large ever to fit. */
export function throwIfLogIsFull(log: LogTotals, maxLogBytes: number): void {
  if (maxLogBytes === 0 || logBytesOf(log) < maxLogBytes) return;
  throw new BrokerError(
    "STORAGE_FULL",
    `The log has reached ${formatBytes(maxLogBytes)} (${LOG_SIZE_FLAG}), so nothing was stored. ` +
      "Try again once messages have been removed, or raise the limit.",
    { details: { limit: LOG_SIZE_FLAG } },
  );
}
