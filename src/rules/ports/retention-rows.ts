import type { Message } from "../../model/message.js";
import type { PolicyRow } from "../../model/topics/policy.js";
import type { TopicReads } from "./topic-reads.js";

export interface TopicRow {
  name: string;
  /** None of its messages has a lower id. This distinguishes it from a deleted topic of the same name. */
  createdId: number;
  /** The id of the last message that it has had, or 0. */
  lastMessageId: number;
  messageCount: number;
  bytes: number;
  closedAt: number | null;
  /** See `LogState.lastClose`. */
  closeNumber: number | null;
  /** When it is next due for cleanup. Null if nothing in it can expire. */
  cleanupAt: number | null;
  /** During one pass of cleanup, the messages up to here have been checked and kept. */
  cleanedThrough: number;
  /** Compaction has got this far: up to here, each key has one message. */
  compactedThrough: number;
  /** Set while `deleteTopic` is removing the messages up to here. */
  deletingThrough: number | null;
}

/** `rescanTopics` has yet to make due the topics that match `pattern` and come after this name. */
export interface Rescan {
  pattern: string;
  after: string;
}

/** As a rescan's pattern. Unlike ">", it covers the broker's own topics too. */
export const EVERY_TOPIC = "";

export type Closing = Pick<TopicRow, "closeNumber" | "name" | "lastMessageId">;

/** What retention needs to know of a message. */
export interface MessageSummary {
  id: number;
  topic: string;
  key: string | null;
  bytes: number;
  createdAt: number;
  expiresAt: number | null;
}

/**
 * Records that some messages with ids from `fromId` to `throughId` were removed, so that readers can be told of a gap.
 */
export interface RemovalMark {
  /** A topic, or a pattern (">" or "first-segment.>") if `foldMarks` made this mark. Then `fromId` is 0. */
  topic: string;
  /** See `LogState.lastRemoval`. */
  removal: number;
  /** 1 if a consumer may not have settled them. */
  isForced: 0 | 1;
  fromId: number;
  throughId: number;
  /** None of them was created later. */
  createdAt: number;
  reason: "RETENTION" | "DELETED";
}

/**
 * Selects marks on `topics` that are newer than `lastRemovalSeen`, and overlap the ids above `after` up to `through`.
 */
export interface MarkQuery {
  topics: { names: readonly string[] } | { regex: string; via: MarkIndex };
  after: number;
  through: number;
  lastRemovalSeen: number;
  since: number;
  onlyForced: boolean;
}

/** Where to look: down from the highest `throughId`, among the later removals, or in ranges and the folded marks. */
export type MarkIndex = "reach" | "removal" | readonly TopicRange[];

/** Marks are indexed by their topics' names, and by what is left of those without up to this many first segments. */
export const MAX_SKIPPED_SEGMENTS = 3;

/** The topics whose names, without their first `skipped` segments, are from `from` and below `before`. */
export interface TopicRange {
  skipped: number;
  from: string;
  before: string;
}

export interface RemovalState {
  /** The number of the latest removal. It is based on the time, so it keeps rising after a restore. */
  lastRemoval: number;
  /** The highest id ever removed or lost. */
  removedThrough: number;
}

/** From the start of the first loss of ids, as in a restore, to the end of the latest. Both are 0 if there was none. */
export interface LostStretch {
  lostAfter: number;
  lostThrough: number;
}

export interface Removals extends RemovalState, LostStretch {
  head: number;
  /** The database has restarted or failed over, and no broker has yet looked at what it lost. */
  isRunStale?: boolean;
  /** The first id of the open run. Only Postgres gives it, since only there can another broker open one. */
  runStart?: number;
}

export interface RetentionReads extends TopicReads {
  /** Always fresh, even in a transaction that does not hold the log's lock. */
  removalState(): Promise<Removals>;
  /** The matching mark with the highest `throughId`. */
  lastMark(query: MarkQuery): Promise<RemovalMark | undefined>;
  /** The highest `throughId` among the marks, leaving out the `count` highest. Undefined if there are no more. */
  reachOfMarkBehind(count: number): Promise<number | undefined>;
  /** Counts no further than `limit`. */
  countMarksAfter(removal: number, limit: number): Promise<number>;
  /** For each range, likewise. */
  countMarksIn(ranges: readonly TopicRange[], limit: number): Promise<number[]>;
  policies(): Promise<PolicyRow[]>;
  topics(names: readonly string[]): Promise<TopicRow[]>;
  /** Whether a topic whose name begins with `prefix` has a `compactedThrough` above `id`. */
  isCompactedBeyond(prefix: string, id: number): Promise<boolean>;
  /** For each start, the first messages of its topic above `after`. Each topic's come in id order. */
  summariesOnTopics(starts: readonly { topic: string; after: number; limit: number }[]): Promise<MessageSummary[]>;
  /** Of these keyed messages, those that were the latest for their topic, owner and key as of `snapshotId`. */
  latestAmong(ids: readonly number[], snapshotId: number): Promise<number[]>;
}

/** Written only under the log's lock. */
export interface RetentionRows extends RetentionReads {
  savePolicy(policy: PolicyRow): Promise<void>;
  deletePolicy(pattern: string): Promise<void>;

  saveTopics(topics: readonly TopicRow[]): Promise<void>;
  deleteTopics(names: readonly string[]): Promise<void>;
  /** The longest overdue first. */
  dueTopics(dueBy: number, limit: number): Promise<TopicRow[]>;

  rescans(): Promise<Rescan[]>;
  /** Each replaces the one with its pattern. */
  saveRescans(rescans: readonly Rescan[]): Promise<void>;
  deleteRescans(patterns: readonly string[]): Promise<void>;

  summariesById(ids: readonly number[]): Promise<MessageSummary[]>;
  /** Owners by message id. Not part of `MessageSummary`, since SQLite must read past the payload to get an owner. */
  owners(ids: readonly number[]): Promise<Map<number, string | null>>;
  /** Records that the messages above `after` and up to `through` are dated this much later than the clock read. */
  markAheadOfClock(stretch: { after: number; through: number; aheadMs: number }): Promise<void>;
  /** What `markAheadOfClock` has recorded of these messages, by id. */
  aheadOfClock(ids: readonly number[]): Promise<Map<number, number>>;
  /** Those whose ttl has passed, the earliest first. */
  expiredSummaries(now: number, limit: number): Promise<MessageSummary[]>;
  /** For each of these messages, the one before it with the same topic, owner and key, if there is one. */
  predecessors(ids: readonly number[]): Promise<MessageSummary[]>;
  /** For each, the bytes of the latest message with that topic, owner and key, or null if there is none. */
  latestSizes(versions: readonly Pick<Message, "topic" | "key" | "owner">[]): Promise<(number | null)[]>;
  /** Makes `latestAmong` skip these messages, even after the newer values of their keys are gone. */
  markSuperseded(ids: readonly number[]): Promise<void>;
  deleteMessages(ids: readonly number[]): Promise<void>;
  /** Adds a `HoldCheck` for each hold of these messages, whatever its consumer, unless it is in `UNCHECKED_STATES`. */
  addChecksOfRemoval(ids: readonly number[], removal: number): Promise<void>;

  /** Each replaces the stored marks with the same topic, `fromId` and `isForced`, and no higher `throughId`. */
  saveMarks(marks: readonly RemovalMark[]): Promise<void>;
  deleteMarks(marks: readonly RemovalMark[]): Promise<void>;
  /** Up to `limit` unfolded marks, other than the `keep` with the highest `throughId`. */
  surplusMarks(keep: number, limit: number): Promise<RemovalMark[]>;
  foldedMarks(): Promise<RemovalMark[]>;
}
