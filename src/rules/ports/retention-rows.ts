import type { Message } from "../../model/message.js";
import type { PolicyRow } from "../../model/topics/policy.js";
import type { TopicReads } from "./topic-reads.js";

export interface TopicRow {
  name: string;
  /** None of its messages has a lower id. It tells a topic from a deleted one of the same name. */
  createdId: number;
  /** Of the last message that it has had, or 0. */
  lastMessageId: number;
  messageCount: number;
  bytes: number;
  closedAt: number | null;
  /** See `LogState.lastClose`. */
  closeNumber: number | null;
  /** When cleanup should next look at it. Null if nothing in it can come due. */
  cleanupAt: number | null;
  /** Within one pass of cleanup, the messages up to here have been looked at and kept. */
  cleanedThrough: number;
  /** Each key has one message up to here. */
  compactedThrough: number;
  /** Set while `deleteTopic` is removing the messages up to here. */
  deletingThrough: number | null;
}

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

/** Says that some messages with ids from `fromId` to `throughId` were removed, in a way that readers must hear of. */
export interface RemovalMark {
  /** For marks that were folded together, whose `fromId` is 0, a pattern: ">" or "first-segment.>". */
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

/** Marks on `topics` that are numbered above `lastRemovalSeen`, and may hold a message above `after` and up to `through`. */
export interface MarkQuery {
  topics: { names: readonly string[] } | { regex: string };
  after: number;
  through: number;
  lastRemovalSeen: number;
  since: number;
  onlyForced: boolean;
}

export interface RemovalState {
  /** Rises with each removal of messages. It follows the time, so it also rises across a restore. */
  lastRemoval: number;
  /** The highest id ever removed. */
  removedThrough: number;
}

export interface RetentionReads extends TopicReads {
  /** Always fresh, even in a transaction that does not hold the log's lock. */
  removalState(): Promise<RemovalState>;
  /** Of those that fit, the one that reaches furthest. */
  lastMark(query: MarkQuery): Promise<RemovalMark | undefined>;
  policies(): Promise<PolicyRow[]>;
  topics(names: readonly string[]): Promise<TopicRow[]>;
  /** For each start, the first messages of its topic above `after`. Each topic's come in id order. */
  summariesOnTopics(starts: readonly { topic: string; after: number; limit: number }[]): Promise<MessageSummary[]>;
  /** Of these keyed messages, those that no message up to `snapshotId` with the same topic, owner and key has followed. */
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
  /** In byte order of name. */
  topicsAfter(name: string, limit: number): Promise<TopicRow[]>;

  summariesById(ids: readonly number[]): Promise<MessageSummary[]>;
  /** By message id. Apart from stubs, since SQLite reads past the payload to find it. */
  owners(ids: readonly number[]): Promise<Map<number, string | null>>;
  /** Those whose ttl has passed, the earliest first. */
  expiredSummaries(now: number, limit: number): Promise<MessageSummary[]>;
  /** For each of these messages, the one before it with the same topic, owner and key, if there is one. */
  predecessors(ids: readonly number[]): Promise<MessageSummary[]>;
  /** For each, the bytes of the latest message with that topic, owner and key, or null if there is none. */
  latestSizes(versions: readonly Pick<Message, "topic" | "key" | "owner">[]): Promise<(number | null)[]>;
  /** So that `latestAmong` passes them over even once what followed them is gone. */
  markSuperseded(ids: readonly number[]): Promise<void>;
  deleteMessages(ids: readonly number[]): Promise<void>;

  /** Each replaces the marks that have its topic, `fromId` and `isForced` and that reach no further. */
  saveMarks(marks: readonly RemovalMark[]): Promise<void>;
  deleteMarks(marks: readonly RemovalMark[]): Promise<void>;
  /** Up to `limit` of the marks that are not folded and not among the `keep` that reach furthest. */
  surplusMarks(keep: number, limit: number): Promise<RemovalMark[]>;
  foldedMarks(): Promise<RemovalMark[]>;
}
