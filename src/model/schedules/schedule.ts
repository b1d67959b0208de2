import { badInput, type ErrorCode, quote } from "../errors.js";
import { type Caller, forbidden } from "../grants.js";
import { isIdentifier, MAX_IDENTIFIER_BYTES } from "../users.js";
import type { Timing } from "./timing.js";

/** A schedule without its message. Times are epoch milliseconds. */
export interface ScheduleState {
  readonly id: number;
  /** Its maker. Null where no tokens are checked. */
  readonly user: string | null;
  readonly name: string | null;
  readonly timing: Timing;
  readonly createdAt: number;
  /** Its next occurrence, or once it has ended, when it is deleted. */
  readonly dueAt: number;
  /** Set while an occurrence awaits a verdict: when it fell due. `dueAt` is then when to seek one again. */
  readonly postponedFrom: number | null;
  /** It has no more occurrences, and is kept only to show `lastRefusal`. */
  readonly hasEnded: boolean;
  readonly publishedCount: number;
  readonly refusedCount: number;
  readonly lastPublishedAt: number | null;
  readonly lastMessageId: number | null;
  readonly lastRefusal: ScheduleRefusal | null;
}

export interface ScheduleRefusal {
  readonly at: number;
  readonly code: ErrorCode;
  readonly reason: string;
}

export const NEVER_DUE_YET = {
  postponedFrom: null,
  hasEnded: false,
  publishedCount: 0,
  refusedCount: 0,
  lastPublishedAt: null,
  lastMessageId: null,
  lastRefusal: null,
} satisfies Partial<ScheduleState>;

/** When its next occurrence is, or was, due. */
export function occurrenceTime({ postponedFrom, dueAt }: ScheduleState): number {
  return postponedFrom ?? dueAt;
}

/** A name is looked up among one user's schedules. */
export interface ScheduleName {
  readonly user: string | null;
  readonly name: string;
}

export type ScheduleAddress = { readonly id: number } | ScheduleName;

export function checkName(argument: "name" | "user", name: string): void {
  if (isIdentifier(name)) return;
  throw badInput(`${argument} ${quote(name)} must be 1 to ${MAX_IDENTIFIER_BYTES} bytes, with no control characters.`);
}

export function checkMayUseSchedule(caller: Caller, { id, user }: ScheduleState): void {
  if (caller.grants.admin || caller.user === user) return;
  throw forbidden(caller, `use the schedule ${id}, which is another user's`, "admin");
}
