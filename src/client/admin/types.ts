/** What the client takes and gives for the calls of `Admin`. schema.graphql describes each field. */
import type { CallOptions, Duration, Filter, Gap, Instant, Message } from "../types.js";

export interface ListOptions extends CallOptions {
  /** The most to return. Default 100. */
  first?: number;
  /** The name or id of the last one on the page before. */
  after?: string;
}

export type Ordering = "NONE" | "KEY" | "ALL";

export interface ConsumerInput {
  name: string;
  topics?: readonly string[];
  filter?: Filter | null;
  promiscuous?: boolean;
  unackedOnly?: boolean;
  lastMessageId?: string;
  ordering?: Ordering;
  ackTimeout?: Duration;
  maxAttempts?: number | null;
  backoff?: readonly Duration[];
  maxInFlight?: number;
  deleteWhenIdle?: Duration | null;
  /** Null removes the limit. */
  rateLimit?: RateLimit<Duration> | null;
  paused?: boolean;
}

/** No window of length `per` has more than `count` deliveries. */
export interface RateLimit<Length = string> {
  count: number;
  per: Length;
}

export interface ConsumerOptions extends CallOptions {
  /** Fields to read besides the usual ones. They are read only on request, since an older broker lacks them. */
  include?: readonly OptionalConsumerField[];
}

export type OptionalConsumerField = "rateLimit" | "paused" | "oldestPendingAt";

export interface Consumer {
  name: string;
  topics: string[];
  filter: Filter | null;
  promiscuous: boolean;
  unackedOnly: boolean;
  ordering: Ordering;
  ackTimeout: string;
  maxAttempts: number | null;
  backoff: string[];
  maxInFlight: number;
  deleteWhenIdle: string | null;
  /** This and `paused` are present if `include` names them, or if the call sets either. */
  rateLimit?: RateLimit | null;
  paused?: boolean;
  user: string | null;
  createdAt: string;
  lastPolledAt: string | null;
  lastMessageId: string;
  backlog: number;
  inFlight: number;
  /** Reached and not out with a worker, nearly all for a retry. */
  waiting: number;
  /** Only if `include` asks for it. */
  oldestPendingAt?: string | null;
  deadLetterCount: number;
  lastDroppedId: string | null;
  lastGap: Gap | null;
}

export interface DeadLetter<Payload = unknown> {
  message: Message<Payload>;
  attempts: number;
  reason: string | null;
  failedAt: string;
}

/** Picks dead letters by their last failure. */
export interface DeadLetterSearch {
  /** Text that the reason contains, in any letter case. */
  reason?: string;
  since?: Instant;
  until?: Instant;
}

export type JobState = "NOT_REACHED" | "FILTERED_OUT" | "SKIPPED" | "LEASED" | "WAITING" | "DEAD" | "DONE";

/** Where one message stands with one consumer. */
export interface JobStatus {
  consumer: string;
  state: JobState;
  waitingFor: "RETRY" | "WORKER" | "KEY" | null;
  attempt: number | null;
  /** Who has it, while it is leased. */
  worker: { user: string | null; connectionId: string | null } | null;
  /** When its lease ends, or its retry is due. */
  until: string | null;
  /** Of its last failure. */
  reason: string | null;
  failedAt: string | null;
}

export interface PendingJob<Payload = unknown> extends Omit<JobStatus, "consumer"> {
  message: Message<Payload>;
  state: "LEASED" | "WAITING";
  attempt: number;
}

export interface Inspection<Payload = unknown> {
  message: Message<Payload>;
  consumers: JobStatus[];
}

export interface Topic {
  name: string;
  messageCount: number;
  bytes: number;
  firstMessageId: string | null;
  lastMessageId: string | null;
  closedAt: string | null;
  policy: Policy;
}

export interface Policy<Length = string> {
  pattern: string;
  maxAge: Length | null;
  keepUnacked: boolean;
  deleteWhenAcked: boolean;
  compact: boolean;
  /** Read only if it is set in the same call, or named in `include`. */
  requireOwner?: boolean;
  maxMessages: number | null;
  maxBytes: number | null;
  whenFull: "DROP_OLDEST" | "REJECT_NEW";
  deleteAfterClose: Length | null;
  dedupeWindow: Length;
}

export type PolicyInput = Partial<Policy<Duration>> & { pattern: string };

export interface PolicyOptions extends CallOptions {
  /** Fields to read besides the usual ones, as for consumers. */
  include?: readonly "requireOwner"[];
}

/** A user, as in a token's `sub`, or one token's `jti`. */
export type RevocationTarget = { user: string } | { tokenId: string };

export interface Revocation {
  id: string;
  user: string | null;
  tokenId: string | null;
  revokedAt: string;
  revokedBy: string | null;
  expiresAt: string | null;
}

/** A client that is connected to the broker. */
export interface ConnectedClient {
  id: string;
  user: string | null;
  transport: string;
  connectedAt: string;
  topics: string[];
  consumers: string[];
}

/** A type with `@topic`. */
export interface TopicType {
  name: string;
  /** As written, such as "orders.{orderId}.placed". */
  topic: string;
  /** Such as "orders.*.placed". */
  pattern: string;
  /** The field that holds the message's key. */
  key: string | null;
  strict: boolean;
  /** The names of its fields in the served schema. */
  subscription: string;
  mutation: string;
}

export interface StoredTypes {
  /** As it was put. Empty if there are no types. */
  sdl: string;
  topics: TopicType[];
}

export interface PutTypesOptions extends CallOptions {
  /** Puts them although they would break readers, publishers or stored messages. */
  force?: boolean;
}

export interface PutTypesResult {
  changed: boolean;
  /** What `force` overrode. */
  breakingChanges: string[];
}
