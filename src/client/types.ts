/** What the client takes and gives for messages. schema.graphql describes each field. */

/** "500ms", "30s", "5m", "24h", "7d", or milliseconds. */
export type Duration = string | number;
/** A date, RFC 3339 text, or epoch milliseconds. */
export type Instant = Date | string | number;

export interface CallOptions {
  /** Ends the wait, and the call rejects with the signal's reason. A write that was already sent may still happen. */
  signal?: AbortSignal;
}

export interface QueryOptions extends CallOptions {
  operationName?: string;
  /** Says that it is safe to repeat, so that it is sent again after a broken connection. Default false. */
  retry?: boolean;
}

export interface Message<Payload = unknown> {
  id: string;
  topic: string;
  key: string | null;
  /** As `JSON.parse` reads it, which rounds long numbers. */
  payload: Payload;
  /** With every digit. `parseJson` reads it exactly. */
  payloadText: string;
  contentType: string;
  headers: Record<string, string>;
  owner: string | null;
  createdAt: string;
  expiresAt: string | null;
  closesTopic: boolean;
  ackedAt: string | null;
  ackedBy: string | null;
}

export interface PublishInput<Payload = unknown> {
  topic: string;
  /** Anything that `JSON.stringify` takes, and also bigints and `RawJson`. */
  payload?: Payload;
  contentType?: string;
  key?: string | null;
  headers?: Record<string, string>;
  owner?: string;
  public?: boolean;
  ttl?: Duration;
  /** Makes a later call with the same key store nothing. The client's own retries need none. */
  idempotencyKey?: string;
  expectedLastId?: string;
  close?: boolean;
}

export interface Published {
  id: string;
  /** Whether the caller's own `idempotencyKey` had been used, by an earlier call or an earlier try of this one. */
  duplicate: boolean;
}

export interface Filter {
  path?: string | null;
  eq?: unknown;
  in?: readonly unknown[] | null;
  gt?: unknown;
  gte?: unknown;
  lt?: unknown;
  lte?: unknown;
  prefix?: string | null;
  contains?: unknown;
  exists?: boolean | null;
  and?: readonly Filter[] | null;
  or?: readonly Filter[] | null;
  not?: Filter | null;
}

/** Names or patterns. */
export type Topics = string | readonly string[];

export interface ReadOptions extends CallOptions {
  filter?: Filter;
  /** Starts after this position. "0": from the oldest kept. */
  lastMessageId?: string;
  since?: Instant;
  until?: Instant;
  latestPerKey?: boolean;
  promiscuous?: boolean;
  unackedOnly?: boolean;
  /** The most messages in a page. Default 100. */
  limit?: number;
}

export interface HistoryOptions extends ReadOptions {
  before?: string;
  newestFirst?: boolean;
  wait?: Duration;
}

export interface Gap {
  afterId: string;
  throughId: string;
  reason: "RETENTION" | "DELETED" | "LOG_REPLACED";
}

export interface Page<Payload = unknown> {
  messages: Message<Payload>[];
  /** The position to go on from. It is not always an id. */
  lastMessageId: string;
  hasMore: boolean;
  head: string;
  /** Under `latestPerKey`, the keys to forget. Apply them after `messages`. */
  removed: { topic: string; key: string }[];
  gap: Gap | null;
}

/** One item of `watchMembers`. Each list is of users, and is sorted. */
export interface Members {
  members: string[];
  /** Since the item before. In the first, everyone. */
  joined: string[];
  left: string[];
}
