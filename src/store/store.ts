import type { BrokerError } from "../model/errors.js";
import type { Message } from "../model/message.js";
import type { CommandName, InputOf, OutputOf } from "../rules/commands.js";
import type { ColumnReads } from "../rules/ports/column-reads.js";
import type { ConsumerReads } from "../rules/ports/consumer-rows.js";
import type { JobEvent } from "../rules/ports/job-events.js";
import type { LogReads } from "../rules/ports/log-reads.js";
import type { Closing, RemovalMark, RetentionReads } from "../rules/ports/retention-rows.js";
import type { RevocationReads } from "../rules/ports/revocation-rows.js";
import type { ScheduleReads } from "../rules/ports/schedule-rows.js";
import type { AccessChange, AckRow, LogState, LogTotals } from "../rules/ports/tx.js";
import type { TypeReads } from "../rules/ports/type-rows.js";

/** The boundary between the rules and a database. It holds no policy. */
export interface Store {
  /**
   * Atomic, and resolves once synced. Calls that name the same lock take effect in the order made. Ids become visible
   * in order, so a reader who has seen 8 will never discover 7 later. One call's failure fails no other call, with
   * one exception: once a call has failed as UNAVAILABLE, so does every later one with the same `sequence`.
   */
  run<Name extends CommandName>(
    name: Name,
    input: InputOf<Name>,
    now: number,
    sequence?: string,
  ): Promise<OutputOf<Name>>;
  /** Sees all that was answered before the read began, and nothing that is not yet synced. */
  readonly reads: Reads;
  /** The broker sets this, to be told what its committed calls did to jobs, before they are answered. */
  onJobEvents?: (events: readonly JobEvent[]) => void;
  /** The broker sets this too, for a call that must not go by the time at which it was made. */
  readClock?: () => number;
  /** Set if other brokers may write to the same database. */
  readonly peers?: Peers;
  /** Set likewise. Resolves if one of them changes the format. From then on every call fails with that error. */
  readonly formatChanged?: Promise<BrokerError>;
  /** Set if Litestream replicates the database. */
  readonly replica?: { readonly isBehind: boolean };
  readonly kind: "sqlite" | "postgres";
  /** For people to read. It holds no secret. */
  readonly location: string;
  /** False while writes cannot succeed. */
  readonly isAvailable: boolean;
  /** Resolves when a call that failed with UNAVAILABLE is worth making again. Never, once the store is closed. */
  recovery(): Promise<void>;
  /** Finishes the calls already made, and refuses later ones. */
  close(): Promise<void>;
}

export interface StoreOptions {
  /** The path of a SQLite file, or a `postgres://` URL. */
  db: string;
  dbSchema: string;
  dbConnections: number;
  dbTimeout: number;
  pollInterval: number;
  diskReserveBytes: number;
  maxLogBytes: number;
}

export type Reads = LogReads &
  ColumnReads &
  RetentionReads &
  ConsumerReads &
  RevocationReads &
  ScheduleReads &
  SizeReads &
  TypeReads;

/** For statistics. Each call does little work, however large the log is. */
export interface SizeReads {
  storageBytes(): Promise<number>;
  consumerCount(): Promise<number>;
  logTotals(): Promise<LogTotals>;
  /** The highest id of a message up to `through`, leaving out the `count` highest. Undefined if there are no more. */
  idBehind(through: number, count: number): Promise<number | undefined>;
  /** The first `limit` topics after `after`, in byte order, each with the id of its last message. */
  lastIdsByTopic(after: string, limit: number): Promise<[name: string, lastMessageId: number][]>;
}

/** How a broker learns what the others have written. */
export interface Peers {
  /** A hint says that something may have changed. Any may be lost, but "poll" repeats while the database is up. */
  onHint(listener: (hint: Hint) => void): void;
  /** The database's clock, in epoch milliseconds. */
  time(): Promise<number>;
  /** With `after`, `next` has some messages up to the head whose ids follow it without a break. That saves a read. */
  logStatus(after?: number): Promise<LogStatus & { next: Message[] }>;
  /** Those numbered above `after` and up to `through`, in order. */
  acks(after: number, through: number, limit: number): Promise<AckRow[]>;
  /** Those whose `closeNumber` is above `after` and up to `through`, in that order, even if their topics are gone. */
  closings(after: number, through: number, limit: number): Promise<Closing[]>;
  /** Those numbered above `after` and up to `through`, in order. Only the latest are kept. */
  accessChanges(after: number, through: number): Promise<AccessChange[]>;
  /** Up to `limit` removal marks whose `throughId` is above `id`. */
  marksAbove(id: number, limit: number): Promise<RemovalMark[]>;
  readonly presence: PresenceStore;
  /** For each of these consumers that exists, a value that changes whenever its workers might care. */
  consumerRevisions(names: readonly string[]): Promise<Map<string, number>>;
}

export type Hint =
  | { kind: "poll" }
  /** With `commit`, a broker that has seen all before it need read nothing. */
  | { kind: "log"; commit?: LogCommit }
  | { kind: "presence" }
  /** Members are wanted from every broker, and may have changed on these topics. Null if that could be any. */
  | { kind: "members"; topics: string[] | null }
  /** `endedLeases` lists the messages whose leases may have ended. Null if that could be any. */
  | { kind: "consumer"; name: string; endedLeases: number[] | null };

/** A commit that only appended: all its messages, and the log's row after it. */
export interface LogCommit {
  state: LogState;
  messages: Message[];
}

export interface LogStatus extends LogState {
  /** The first id of the open run. */
  runStart: number;
  /** The database has restarted, moved or been restored since that run was opened, so it may have lost commits. */
  needsNewRun: boolean;
}

/** Where brokers record who is connected to them. A broker's entries expire unless it keeps announcing. */
export interface PresenceStore {
  /**
   * `isListed` is false if the broker's entries had expired, so that it must announce its whole state again.
   * `areMembersWanted` is true if any broker announces its members.
   */
  announce(announcement: Announcement): Promise<{ isListed: boolean; areMembersWanted: boolean }>;
  /** Its members stay for `graceMs`, in which they can connect to another broker. */
  withdraw(node: string, graceMs: number): Promise<void>;
  /** Asks the other brokers to announce their members. True if they all do already. */
  requestMembers(exceptNode: string): Promise<boolean>;
  /** One part for each of these topics and each broker that has members of it. */
  members(exceptNode: string, topics: readonly string[], knownVersions: readonly string[]): Promise<RemoteMembers[]>;
  /** The groups that match any of these topics. It may include other groups, and omit patterns that match none. */
  listeners(exceptNode: string, topics: readonly string[]): Promise<ListenerGroup[]>;
  /** In byte order of id. */
  connections(exceptNode: string, after: string, limit: number): Promise<ConnectionRecord[]>;
}

export interface Announcement {
  node: string;
  /** Whether it replaces all that the broker has announced. Otherwise it holds what has changed. */
  isWhole: boolean;
  ttlMs: number;
  groups: readonly ListenerGroup[];
  connections: readonly ConnectionRecord[];
  closedConnections: readonly string[];
  /** Undefined until members are wanted. */
  members: readonly MemberChanges[] | undefined;
}

export interface MemberChanges {
  topic: string;
  /** Names this state of one broker's members of the topic, and is never used again. Null if it has none. */
  version: string | null;
  joined: readonly string[];
  left: readonly string[];
}

export interface RemoteMembers {
  topic: string;
  node: string;
  version: string;
  /** Null if the version is known to the caller. */
  users: string[] | null;
}

/** Listeners with the same patterns. */
export interface ListenerGroup {
  readonly key: string;
  readonly patterns: readonly string[];
  count: number;
}

export interface ConnectionRecord {
  id: string;
  user: string | null;
  transport: string;
  connectedAt: number;
  topics: string[];
  consumers: string[];
}
