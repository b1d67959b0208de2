import type { Revocation } from "../../model/claims/revocations.js";
import type { LongWork } from "../../model/long-work.js";
import type { Message } from "../../model/message.js";
import type { ConsumerRows } from "./consumer-rows.js";
import type { JobEvent } from "./job-events.js";
import type { LogReads } from "./log-reads.js";
import type { ProducerRows } from "./producer-rows.js";

import type { ResumeRows } from "./resume-rows.js";
import type { LostStretch, RemovalState, RetentionRows } from "./retention-rows.js";
import type { RevocationRows } from "./revocation-rows.js";
import type { ScheduleRows, ScheduleTotals } from "./schedule-rows.js";
import type { TypeRows } from "./type-rows.js";
import type { UnconfirmedRows } from "./unconfirmed-rows.js";

/**
 * Batched row access inside one transaction. A command sees its own writes and those of the commands before it.
 * Methods take lists so that a store across a network spends one round trip on each.
 */
export interface Tx
  extends LogReads,
    LogRows,
    ProducerRows,
    RetentionRows,
    ConsumerRows,
    ResumeRows,
    RevocationRows,
    ScheduleRows,
    TypeRows,
    UnconfirmedRows {
  /** A command adds to this. The events reach the broker only if the transaction commits. */
  readonly jobEvents: JobEvent[];
  /** Pauses for other clients, if commands run in the thread that serves them. */
  runLongWork<Result>(work: LongWork<Result>): Result | Promise<Result>;
}

/** Written only under the log's lock. */
export interface LogRows {
  logState(): Promise<LogState>;
  saveLogState(state: LogState): Promise<void>;
  /** Ends the open run of ids, if there is one, at `lastId`, and opens another at `firstId`. */
  startRun(run: { lastId: number; firstId: number }): Promise<void>;
  /** Whether the database is a copy that may lack the last commits, and on which no run has been opened yet. */
  isRestoredCopy(): Promise<boolean>;
  /** The last id of the run before the one that begins with `firstId`. */
  endOfRunBefore(firstId: number): Promise<number | undefined>;
  insertMessages(messages: readonly Message[]): Promise<void>;
  /** For the other brokers to read. A store that has none need keep nothing. */
  saveAccessChange(number: number, change: AccessChange): Promise<void>;
  saveAck(ack: AckRow): Promise<void>;
  ackDigest(messageId: number): Promise<string | undefined>;
  dedupeKeys(digests: readonly string[]): Promise<DedupeKey[]>;
  saveDedupeKeys(keys: readonly DedupeKey[]): Promise<void>;
  /** Deletes up to `limit` and returns their number. */
  deleteExpiredDedupeKeys(now: number, limit: number): Promise<number>;
}

/** The sums over all topics, kept so that statistics need not read them. */
export interface LogTotals {
  topicCount: number;
  messageCount: number;
  messageBytes: number;
}

export interface LogState extends RemovalState, LostStretch, LogTotals, ScheduleTotals {
  /** The last id taken. */
  head: number;
  /** No later message is dated before this. */
  lastCreatedAt: number;
  /** Counts the calls of `ackMessage` that won, so that other brokers can find those they have not seen. */
  lastAck: number;
  /** Counts the closings of topics, likewise. */
  lastClose: number;
  /** Counts the changes of access, likewise. */
  lastAccessChange: number;
  /** Changes with the policies. Null while there has been none. */
  policyRevision: string | null;
  /** Changes with the types. Null while there are none. */
  typesRevision: string | null;
  /** Until then, a configuration is being applied. */
  applyingUntil: number | null;
}

/** What every broker must act on at once. A null topic means all of them. */
export type AccessChange =
  | { kind: "reauthorize"; user: string; topic: string | null }
  | { kind: "revoke"; revocation: Revocation }
  | { kind: "lift"; id: string };

/** "unknown" stands for changes that this broker can no longer read. A listener must then check all that it holds. */
export type AccessListener = (change: AccessChange | { kind: "unknown" }) => void;

export interface AckRow {
  messageId: number;
  at: number;
  by: string | null;
  callDigest: string | null;
  /** See `LogState.lastAck`. */
  number: number;
}

export interface DedupeKey {
  /** A digest of the user, the topic and the idempotency key. */
  digest: string;
  /** For a call of `putSchedule`, the schedule's id. */
  messageId: number;
  expiresAt: number;
}
