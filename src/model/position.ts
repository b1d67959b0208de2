import { badInput, quote } from "./errors.js";

/** The position before the oldest message. */
export const OLDEST = 0;

export type GapReason = "RETENTION" | "DELETED" | "LOG_REPLACED";

/** Messages that a reader was owed, with ids above `afterId` and up to `throughId`, may be gone. */
export interface Gap {
  afterId: number;
  throughId: number;
  reason: GapReason;
}

/** Reads a message id or a position. `argument` names it in the error. */
export function parseId(text: string, argument: string): number {
  const id = /^\s*\d{1,16}\s*$/.test(text) ? Number(text) : Number.NaN;
  if (Number.isSafeInteger(id)) return id;
  throw badInput(`${argument} ${quote(text)} is not an id. Pass one that this broker gave, unchanged, or "0".`);
}
