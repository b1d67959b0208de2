import type { Json } from '../../model/json/json.js';
import type { GraphQLResolveInfo, GraphQLScalarType, GraphQLScalarTypeConfig } from 'graphql';
import type { ConsumerRow as ConsumerRowModel } from '../../rules/ports/consumer-rows.js';
import type { DeadLetter as DeadLetterModel } from '../../broker/consumers/dead-letters.js';
import type { Delivery as DeliveryModel, PullResult as PullResultModel } from '../../broker/consumers/deliveries.js';
import type { MessageAck as MessageAckModel } from '../../rules/log/ack-message.js';
import type { Gap as GapModel } from '../../model/position.js';
import type { Message as MessageModel } from '../../model/message.js';
import type { Page as PageModel } from '../../broker/subscribe/page.js';
import type { PublishResult as PublishResultModel } from '../../broker/publish/messages.js';
import type { Stats as StatsModel } from '../../broker/stats/stats.js';
import type { TopicRow as TopicRowModel } from '../../rules/ports/retention-rows.js';
import type { TopicNode as TopicNodeModel } from '../../broker/topics/topic-browser.js';
import type { Context } from '../context.js';
export type Maybe<T> = T | null;
export type InputMaybe<T> = Maybe<T>;
export type RequireFields<T, K extends keyof T> = Omit<T, K> & { [P in K]-?: NonNullable<T[P]> };
/** All built-in and custom scalars, mapped to their actual values */
export type Scalars = {
  ID: { input: string; output: string | number; }
  String: { input: string; output: string; }
  Boolean: { input: boolean; output: boolean; }
  Int: { input: number; output: number; }
  Float: { input: number; output: number; }
  /** An instant. Written as RFC 3339 in UTC; read as RFC 3339 with any offset, or as epoch milliseconds. */
  DateTime: { input: number; output: number; }
  /** A length of time: "500ms", "30s", "5m", "24h", "7d", or a number of milliseconds. */
  Duration: { input: number; output: number; }
  /** Any JSON value. Numbers keep every digit. */
  JSON: { input: Json; output: Json; }
  /** A whole number that may pass 32 bits, up to 2^53. */
  Long: { input: number; output: number; }
};

/** A client that is connected now. */
export type Connection = {
  __typename?: 'Connection';
  /** When it connected. */
  connectedAt: Scalars['DateTime']['output'];
  /** The consumers that it is waiting on. */
  consumers: Array<Scalars['String']['output']>;
  /** Names this one connection. */
  id: Scalars['ID']['output'];
  /** The topics and patterns that it is listening to. */
  topics: Array<Scalars['String']['output']>;
  /** "websocket", "legacy-websocket", "zeromq", "sse", "multipart", "http" or "embedded". */
  transport: Scalars['String']['output'];
  /** Who it is: its token's sub. Null where no tokens are checked. */
  user?: Maybe<Scalars['String']['output']>;
};

/** A named position in the log, with its settings and the state of its work. */
export type Consumer = {
  __typename?: 'Consumer';
  /** The length of a lease. */
  ackTimeout: Scalars['Duration']['output'];
  /** Messages on its topics that it has not reached yet, before its filter. */
  backlog: Scalars['Long']['output'];
  /** The wait before each retry after a nack; the last one repeats. */
  backoff: Array<Scalars['Duration']['output']>;
  /** When it was created. */
  createdAt: Scalars['DateTime']['output'];
  /** The number of its dead letters. */
  deadLetterCount: Scalars['Int']['output'];
  /** Messages that it has given up on, in id order. */
  deadLetters: Array<DeadLetter>;
  /** How long it may go unused before it is deleted. Null: for ever. */
  deleteWhenIdle?: Maybe<Scalars['Duration']['output']>;
  /** Its filter, as it was given. */
  filter?: Maybe<Scalars['JSON']['output']>;
  /** The filter as JSON text, for clients whose own parser would round large numbers. */
  filterText?: Maybe<Scalars['String']['output']>;
  /** Messages that are leased now. */
  inFlight: Scalars['Int']['output'];
  /** The highest id of a dead letter that was discarded, or of a message that was removed while dead or due a retry. */
  lastDroppedId?: Maybe<Scalars['ID']['output']>;
  /** The latest stretch of the log in which messages that it was owed were gone. */
  lastGap?: Maybe<Gap>;
  /** Every message of this consumer's up to here is settled: acked, or a dead letter. */
  lastMessageId: Scalars['ID']['output'];
  /** When a worker last looked for its messages, to within a second. */
  lastPolledAt?: Maybe<Scalars['DateTime']['output']>;
  /** Attempts before a message becomes a dead letter. Null: no limit. */
  maxAttempts?: Maybe<Scalars['Int']['output']>;
  /** The most messages leased at once. */
  maxInFlight: Scalars['Int']['output'];
  /** Its name. */
  name: Scalars['String']['output'];
  /** The order that it keeps. */
  ordering: Ordering;
  /** False if it takes only messages that are its user's or nobody's. */
  promiscuous: Scalars['Boolean']['output'];
  /** Its topic names and patterns. */
  topics: Array<Scalars['String']['output']>;
  /** Whether it leaves out messages that ackMessage has marked as handled. */
  unackedOnly: Scalars['Boolean']['output'];
  /** Who created it. Null if no token was checked. */
  user?: Maybe<Scalars['String']['output']>;
  /** Messages that it has reached and that wait to go out, nearly all for a retry. They are in no other count. */
  waiting: Scalars['Int']['output'];
};


/** A named position in the log, with its settings and the state of its work. */
export type ConsumerDeadLettersArgs = {
  after?: InputMaybe<Scalars['ID']['input']>;
  first?: InputMaybe<Scalars['Int']['input']>;
};

/** A named position in the log, kept by the server. Workers on one consumer share its messages. */
export type ConsumerInput = {
  /** The length of a lease. Default 30s. */
  ackTimeout?: InputMaybe<Scalars['Duration']['input']>;
  /** The wait before each retry after a nack; the last one repeats. Default 1s, 5s, 30s, 2m, 10m. */
  backoff?: InputMaybe<Array<Scalars['Duration']['input']>>;
  /** Deletes the consumer once nobody has used it for this long. Default, or null: never. */
  deleteWhenIdle?: InputMaybe<Scalars['Duration']['input']>;
  /** Only messages that pass this test. Default, or null: all. */
  filter?: InputMaybe<Filter>;
  /** Where a new consumer starts ("0": the oldest kept; absent: now). Ignored once it exists. */
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  /** Attempts before a message becomes a dead letter. Default 10. Null: no limit. */
  maxAttempts?: InputMaybe<Scalars['Int']['input']>;
  /** The most messages leased at once, to all its workers together. Default 1000. */
  maxInFlight?: InputMaybe<Scalars['Int']['input']>;
  /** Written like a topic's name. */
  name: Scalars['String']['input'];
  /** Default NONE. */
  ordering?: InputMaybe<Ordering>;
  /** False narrows it to messages that are its creator's or nobody's. Default true, or false under subscribeOwn alone. */
  promiscuous?: InputMaybe<Scalars['Boolean']['input']>;
  /** Topic names or patterns. Needed when the consumer is new. */
  topics?: InputMaybe<Array<Scalars['String']['input']>>;
  /** Leaves out messages that ackMessage has marked as handled. Default false. */
  unackedOnly?: InputMaybe<Scalars['Boolean']['input']>;
};

/** A message that a consumer has given up on, until it is redriven. */
export type DeadLetter = {
  __typename?: 'DeadLetter';
  /** How many times it was handed out. */
  attempts: Scalars['Int']['output'];
  /** When the last attempt failed. */
  failedAt: Scalars['DateTime']['output'];
  /** The message. */
  message: Message;
  /** The reason given with the last nack, or a note that the last lease ran out. */
  reason?: Maybe<Scalars['String']['output']>;
};

/** A message, leased to one worker. */
export type Delivery = {
  __typename?: 'Delivery';
  /** 1 the first time that the message is handed out, and one more each time after that. */
  attempt: Scalars['Int']['output'];
  /** Set on the first delivery after messages that this consumer was owed were removed. */
  gap?: Maybe<Gap>;
  /** When the message goes to another worker, unless it is settled or extended first. */
  leaseEndsAt: Scalars['DateTime']['output'];
  /** The message to handle. */
  message: Message;
  /** Names this one lease. Pass it to ack, nack, release or extend. */
  receipt: Scalars['ID']['output'];
};

/**
 * A test of a message. All that is set must hold. A comparison with a missing value is false. Null is a value for eq and
 * inside in; elsewhere it means not set. A path with no operator, or an operator with no path, is BAD_USER_INPUT.
 */
export type Filter = {
  /** All of these hold. */
  and?: InputMaybe<Array<Filter>>;
  /** A substring of a string, or an element of an array. */
  contains?: InputMaybe<Scalars['JSON']['input']>;
  /** Equal to this. Numbers are compared by value, and objects whatever the order of their keys. */
  eq?: InputMaybe<Scalars['JSON']['input']>;
  /** Whether there is a value at the path. A null in the payload is one; a key that was not given is not. */
  exists?: InputMaybe<Scalars['Boolean']['input']>;
  /** Greater than this number or string. A value of another type fails. */
  gt?: InputMaybe<Scalars['JSON']['input']>;
  /** Greater than or equal to this number or string. */
  gte?: InputMaybe<Scalars['JSON']['input']>;
  /** Equal to one of these. */
  in?: InputMaybe<Array<InputMaybe<Scalars['JSON']['input']>>>;
  /** Less than this number or string. */
  lt?: InputMaybe<Scalars['JSON']['input']>;
  /** Less than or equal to this number or string. */
  lte?: InputMaybe<Scalars['JSON']['input']>;
  /** This does not hold. */
  not?: InputMaybe<Filter>;
  /** At least one of these holds. */
  or?: InputMaybe<Array<Filter>>;
  /** topic, key, owner, headers.NAME, payload, or a path into it: payload.items[0].sku, payload["a.b"]. */
  path?: InputMaybe<Scalars['String']['input']>;
  /** A string that begins with this. */
  prefix?: InputMaybe<Scalars['String']['input']>;
};

/** A stretch of the log in which messages that a reader was owed may be gone. */
export type Gap = {
  __typename?: 'Gap';
  /** The gap begins after this position. */
  afterId: Scalars['ID']['output'];
  /** Why the messages are gone. */
  reason: GapReason;
  /** The gap ends at this position. Pass it as lastMessageId to go on. */
  throughId: Scalars['ID']['output'];
};

/** Why there is a gap. */
export type GapReason =
  /** deleteTopic removed them. */
  | 'DELETED'
  /** The position comes from a log that was since recreated, or restored from an older backup. */
  | 'LOG_REPLACED'
  /** A policy removed them. */
  | 'RETENTION';

/** One entry in the log. */
export type Message = {
  __typename?: 'Message';
  /** When ackMessage marked it as handled. */
  ackedAt?: Maybe<Scalars['DateTime']['output']>;
  /** The user whose ackMessage won. */
  ackedBy?: Maybe<Scalars['String']['output']>;
  /** Whether its topic was closed with it. */
  closesTopic: Scalars['Boolean']['output'];
  /** The payload's media type. */
  contentType: Scalars['String']['output'];
  /** When it was stored. This never goes backwards along the log. */
  createdAt: Scalars['DateTime']['output'];
  /** When its ttl ends, if it has one. */
  expiresAt?: Maybe<Scalars['DateTime']['output']>;
  /** An object of strings, empty if none were given. */
  headers: Scalars['JSON']['output'];
  /** A decimal number, unique in the log, rising in commit order, never reused. Not contiguous. */
  id: Scalars['ID']['output'];
  /** What the message is about. */
  key?: Maybe<Scalars['String']['output']>;
  /** Whose message it is, or null if it is nobody's. */
  owner?: Maybe<Scalars['String']['output']>;
  /** The message's body. */
  payload?: Maybe<Scalars['JSON']['output']>;
  /** The payload as JSON text, for clients whose own parser would round large numbers. */
  payloadText: Scalars['String']['output'];
  /** The topic that it was published to. */
  topic: Scalars['String']['output'];
};

/** The outcome of ackMessage. */
export type MessageAck = {
  __typename?: 'MessageAck';
  /** The message, with the winner's ack. */
  message: Message;
  /** True for exactly one call, and for that call when graphql-ws sends it again after a reconnect. */
  won: Scalars['Boolean']['output'];
};

/** Writes. Each is answered only once it is on disk. */
export type Mutation = {
  __typename?: 'Mutation';
  /** Finishes deliveries. A message id is refused here, with a pointer to ackMessage. */
  ack: Array<Settlement>;
  /** Marks a message as handled, for every reader. The first caller wins. It is separate from any consumer's acks. */
  ackMessage: MessageAck;
  /** Says that a topic is finished: it takes no more messages and may be collected. */
  closeTopic: Topic;
  /** Deletes a consumer with its leases and dead letters. False if there was none. Messages stay in the log. */
  deleteConsumer: Scalars['Boolean']['output'];
  /** Deletes one message. No reader gets a gap for it. False if there was none. Needs admin. */
  deleteMessage: Scalars['Boolean']['output'];
  /** Deletes a policy, so that its topics go by the less specific ones. False if there was none. Needs admin. */
  deletePolicy: Scalars['Boolean']['output'];
  /**
   * Deletes a topic and its messages, which frees its name. Readers that had not read them get a gap. False if there was
   * none. Needs admin.
   */
  deleteTopic: Scalars['Boolean']['output'];
  /** Forgets dead letters (all, unless messageIds is given), and returns their number. */
  discardDeadLetters: Scalars['Int']['output'];
  /** Forgets records whose readers have finished. Always true. */
  dropResumeRecords: Scalars['Boolean']['output'];
  /** Renews leases to end at now + by (default: the consumer's ackTimeout). */
  extend: Array<Settlement>;
  /** Gives deliveries back: to be retried after delay (default: the consumer's backoff), or never. */
  nack: Array<Settlement>;
  /**
   * For a server that passes messages on to clients of its own, as resumable() does. Gives the position in the caller's
   * record of this name and these topics, or lastMessageId if that is later. A new record starts at lastMessageId, or now.
   */
  openResumeRecord: OpenedResumeRecord;
  /** Appends a message to the log. Answers once the message is on disk. */
  publish: PublishResult;
  /** Appends several messages: all or none, in order. */
  publishBatch: Array<PublishResult>;
  /** Acks the given receipts, then leases up to limit messages. With wait, an empty pull waits for one. */
  pull: PullResult;
  /** Creates a consumer, or changes the settings given and keeps the rest, and its position. */
  putConsumer: Consumer;
  /** Creates a policy, or changes the settings given and keeps the rest. Needs admin. */
  putPolicy: Policy;
  /** Retries dead letters (all, unless messageIds is given), with their attempts reset, and returns their number. */
  redrive: Scalars['Int']['output'];
  /** Gives deliveries back untried: at once, and without spending an attempt. */
  release: Array<Settlement>;
  /** Answers a message, which must still be in the log. Its publisher reads the answer with replyTo. */
  reply: PublishResult;
  /**
   * Moves records forward to their lastMessageId, never back, and renews them. One that is missing is made, unless the
   * user is at --max-resume-records. Returns the number saved.
   */
  saveResumeRecords: Scalars['Int']['output'];
  /**
   * Moves a consumer to just after lastMessageId, or to since, and voids its leases and retries. Dead letters up to the
   * new position are kept.
   */
  seekConsumer: Consumer;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationAckArgs = {
  receipts: Array<Scalars['ID']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationAckMessageArgs = {
  id: Scalars['ID']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationCloseTopicArgs = {
  name: Scalars['String']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDeleteConsumerArgs = {
  name: Scalars['String']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDeleteMessageArgs = {
  id: Scalars['ID']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDeletePolicyArgs = {
  pattern: Scalars['String']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDeleteTopicArgs = {
  name: Scalars['String']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDiscardDeadLettersArgs = {
  consumer: Scalars['String']['input'];
  messageIds?: InputMaybe<Array<Scalars['ID']['input']>>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationDropResumeRecordsArgs = {
  inputs: Array<ResumeRecordInput>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationExtendArgs = {
  by?: InputMaybe<Scalars['Duration']['input']>;
  receipts: Array<Scalars['ID']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationNackArgs = {
  delay?: InputMaybe<Scalars['Duration']['input']>;
  reason?: InputMaybe<Scalars['String']['input']>;
  receipts: Array<Scalars['ID']['input']>;
  retry?: InputMaybe<Scalars['Boolean']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationOpenResumeRecordArgs = {
  input: ResumeRecordInput;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPublishArgs = {
  input: PublishInput;
  sequence?: InputMaybe<Scalars['ID']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPublishBatchArgs = {
  inputs: Array<PublishInput>;
  sequence?: InputMaybe<Scalars['ID']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPullArgs = {
  ack?: InputMaybe<Array<Scalars['ID']['input']>>;
  autoAck?: InputMaybe<Scalars['Boolean']['input']>;
  consumer: Scalars['String']['input'];
  limit?: InputMaybe<Scalars['Int']['input']>;
  wait?: InputMaybe<Scalars['Duration']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPutConsumerArgs = {
  input: ConsumerInput;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPutPolicyArgs = {
  input: PolicyInput;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationRedriveArgs = {
  consumer: Scalars['String']['input'];
  messageIds?: InputMaybe<Array<Scalars['ID']['input']>>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationReleaseArgs = {
  receipts: Array<Scalars['ID']['input']>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationReplyArgs = {
  headers?: InputMaybe<Scalars['JSON']['input']>;
  payload?: InputMaybe<Scalars['JSON']['input']>;
  to: Scalars['ID']['input'];
};


/** Writes. Each is answered only once it is on disk. */
export type MutationSaveResumeRecordsArgs = {
  inputs: Array<ResumeRecordInput>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationSeekConsumerArgs = {
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  name: Scalars['String']['input'];
  since?: InputMaybe<Scalars['DateTime']['input']>;
};

/** What a subscription to messages does at a gap. */
export type OnGap =
  /** End the subscription with the error code GAP, and the gap in its extensions. */
  | 'FAIL'
  /** Go on with the messages after the gap. */
  | 'SKIP';

/** A resume record that is on disk. */
export type OpenedResumeRecord = {
  __typename?: 'OpenedResumeRecord';
  /** The position to go on from. */
  lastMessageId: Scalars['ID']['output'];
  /** Save the record this often while it is in use. It then lasts for --resume-window after its last use. */
  renewAfter: Scalars['Duration']['output'];
};

/** What a consumer promises about the order in which its messages are handled. */
export type Ordering =
  /** One worker at a time, in log order; a retry comes before anything newer. */
  | 'ALL'
  /** Messages with one key are handled one at a time, in order; different keys run side by side. */
  | 'KEY'
  /** Messages go out oldest first, to any number of workers at once. */
  | 'NONE';

/** A stretch of the log. */
export type Page = {
  __typename?: 'Page';
  /** Under reportClosed: the subscription's topics that are closed and have no message after this page. Otherwise empty. */
  closedTopics: Array<Scalars['String']['output']>;
  /** Set when messages that this reader was owed, before this page, are gone. */
  gap?: Maybe<Gap>;
  /** False once the reader has caught up. A page may be empty and still have more. */
  hasMore: Scalars['Boolean']['output'];
  /** The log's head when this page was read: subscribe from here to miss nothing. */
  head: Scalars['ID']['output'];
  /** The position to go on from. It moves past messages that the filter skipped. Pass it back whole: it is not always an id. */
  lastMessageId: Scalars['ID']['output'];
  /** In id order, or the reverse under newestFirst. */
  messages: Array<Message>;
  /** Under latestPerKey: keys whose latest message is null, or no longer passes the filter. Apply them after messages. */
  removed: Array<RemovedKey>;
};

/** The settings in force for a pattern, inherited ones included. */
export type Policy = {
  __typename?: 'Policy';
  /** Whether only the latest message for each owner and key is kept. */
  compact: Scalars['Boolean']['output'];
  /** How long an idempotency key is remembered. */
  dedupeWindow: Scalars['Duration']['output'];
  /** How long after closing a topic is deleted. Null: never. */
  deleteAfterClose?: Maybe<Scalars['Duration']['output']>;
  /** Whether a message is removed once all its topic's consumers have settled it. */
  deleteWhenAcked: Scalars['Boolean']['output'];
  /** Whether what a consumer still needs is held past maxAge and deleteAfterClose. */
  keepUnacked: Scalars['Boolean']['output'];
  /** How long a message is kept. Null: forever. */
  maxAge?: Maybe<Scalars['Duration']['output']>;
  /** The most bytes in each topic. */
  maxBytes?: Maybe<Scalars['Long']['output']>;
  /** The most messages in each topic. */
  maxMessages?: Maybe<Scalars['Long']['output']>;
  /** The policy's pattern. For a topic, that of its most specific policy, or > if it has none. */
  pattern: Scalars['String']['output'];
  /** What a publish does at a cap. */
  whenFull: WhenFull;
};

/**
 * Rules for each topic that matches pattern. Each setting comes from the most specific policy that gives it: from the
 * left, a name is more specific than *, and * than >.
 */
export type PolicyInput = {
  /** Keeps only the latest message for each owner and key. Default false. */
  compact?: InputMaybe<Scalars['Boolean']['input']>;
  /** How long an idempotency key is remembered. Default 24h. */
  dedupeWindow?: InputMaybe<Scalars['Duration']['input']>;
  /** Deletes a closed topic this long after it closed, which frees its name. Default, or null: never. */
  deleteAfterClose?: InputMaybe<Scalars['Duration']['input']>;
  /** Removes a message once its topic has consumers and all of them have settled it. Default false. */
  deleteWhenAcked?: InputMaybe<Scalars['Boolean']['input']>;
  /** Holds what a consumer still needs past maxAge and deleteAfterClose, for at most --max-hold. Default true. */
  keepUnacked?: InputMaybe<Scalars['Boolean']['input']>;
  /** How long a message is kept. Default 24h, and forever under compact. Null: forever. */
  maxAge?: InputMaybe<Scalars['Duration']['input']>;
  /** The most bytes in each topic, as Topic.bytes counts them. Default, or null: no cap. */
  maxBytes?: InputMaybe<Scalars['Long']['input']>;
  /** The most messages in each topic. Caps win over keepUnacked. Default, or null: no cap. */
  maxMessages?: InputMaybe<Scalars['Long']['input']>;
  /** A topic's name, or a pattern. */
  pattern: Scalars['String']['input'];
  /** What a publish does at a cap. Default DROP_OLDEST. */
  whenFull?: InputMaybe<WhenFull>;
};

/** A message to publish. */
export type PublishInput = {
  /** Closes the topic with this message. */
  close?: InputMaybe<Scalars['Boolean']['input']>;
  /** Default application/json. Under text/* the payload is a string; under any other non-JSON type, base64. */
  contentType?: InputMaybe<Scalars['String']['input']>;
  /** Fails with CONFLICT unless this is the topic's last message id ("0": the topic has had none). */
  expectedLastId?: InputMaybe<Scalars['ID']['input']>;
  /** An object of strings. */
  headers?: InputMaybe<Scalars['JSON']['input']>;
  /** A repeat by the same caller on the same topic, within dedupeWindow, stores nothing and returns the first id. */
  idempotencyKey?: InputMaybe<Scalars['String']['input']>;
  /** What the message is about: any text. Orders a consumer's work and picks the latest value. */
  key?: InputMaybe<Scalars['String']['input']>;
  /** Whose message it is. Defaults to the caller, which is the token's sub. Naming another user needs setOwner. */
  owner?: InputMaybe<Scalars['String']['input']>;
  /** The message's body. */
  payload?: InputMaybe<Scalars['JSON']['input']>;
  /** Makes the message nobody's, so that non-promiscuous readers all see it. It needs setOwner, and cannot go with owner. */
  public?: InputMaybe<Scalars['Boolean']['input']>;
  /**
   * A dot-separated, case-sensitive name of up to 512 bytes, without white space, controls, * or >, that does not begin
   * with $. It needs no registration.
   */
  topic: Scalars['String']['input'];
  /** After this long the message is delivered to nobody. */
  ttl?: InputMaybe<Scalars['Duration']['input']>;
};

/** What became of a published message. */
export type PublishResult = {
  __typename?: 'PublishResult';
  /** True if its idempotencyKey had been used, so that nothing was stored. */
  duplicate: Scalars['Boolean']['output'];
  /** The message's id. For a duplicate, the id of the first. */
  id: Scalars['ID']['output'];
  /** The stored message. Null only for a duplicate whose first message is gone. */
  message?: Maybe<Message>;
};

/** The outcome of a pull. */
export type PullResult = {
  __typename?: 'PullResult';
  /** One for each receipt in ack. */
  acked: Array<Settlement>;
  /** What was leased: retries that were due, then new messages. */
  deliveries: Array<Delivery>;
  /** Set once, after messages that this consumer was owed were removed. */
  gap?: Maybe<Gap>;
};

/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type Query = {
  __typename?: 'Query';
  /** Open sockets, and HTTP requests that are streaming or waiting for messages, in the order of connecting. Needs admin. */
  connections: Array<Connection>;
  /** One consumer, or null if there is none with this name. */
  consumer?: Maybe<Consumer>;
  /** The consumers that the caller may use, in order of name. */
  consumers: Array<Consumer>;
  /** The position after everything committed so far. Pass it as lastMessageId to read from now. */
  head: Scalars['ID']['output'];
  /** One page of the log, from the oldest message unless told otherwise. With wait, an empty read waits for a message. */
  history: Page;
  /** How many live subscriptions and waiting reads would get a message on this topic, before their filters. */
  listeners: Scalars['Int']['output'];
  /** One message, or null if there is none with this id or its ttl has passed. */
  message?: Maybe<Message>;
  /** The policies that have been put, in order of pattern. Needs admin. */
  policies: Array<Policy>;
  /** The settings in force for a topic, or for all the topics of a pattern, whether or not it has a policy of its own. */
  policy: Policy;
  /**
   * The first reply to a message, whether it came before this call or comes within wait. Null if there is none by then.
   * Only the message's publisher, or an admin, may ask.
   */
  replyTo?: Maybe<Message>;
  /** Running totals and sizes, for dashboards. It is cheap enough to ask for every second. Needs monitor or admin. */
  stats: Stats;
  /** One topic, or null if it has had no message and is not closed, or was deleted. */
  topic?: Maybe<Topic>;
  /** One level of the tree that topics' names make: the topics and branches directly under a branch, in order of name. */
  topicTree: Array<TopicNode>;
  /** Topics, in order of name. */
  topics: Array<Topic>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryConnectionsArgs = {
  after?: InputMaybe<Scalars['ID']['input']>;
  first?: InputMaybe<Scalars['Int']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryConsumerArgs = {
  name: Scalars['String']['input'];
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryConsumersArgs = {
  after?: InputMaybe<Scalars['String']['input']>;
  first?: InputMaybe<Scalars['Int']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryHistoryArgs = {
  before?: InputMaybe<Scalars['ID']['input']>;
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  latestPerKey?: InputMaybe<Scalars['Boolean']['input']>;
  limit?: InputMaybe<Scalars['Int']['input']>;
  newestFirst?: InputMaybe<Scalars['Boolean']['input']>;
  promiscuous?: InputMaybe<Scalars['Boolean']['input']>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  unackedOnly?: InputMaybe<Scalars['Boolean']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
  wait?: InputMaybe<Scalars['Duration']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryListenersArgs = {
  exact?: InputMaybe<Scalars['Boolean']['input']>;
  topic: Scalars['String']['input'];
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryMessageArgs = {
  id: Scalars['ID']['input'];
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryPolicyArgs = {
  pattern: Scalars['String']['input'];
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryReplyToArgs = {
  id: Scalars['ID']['input'];
  wait?: InputMaybe<Scalars['Duration']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryTopicArgs = {
  name: Scalars['String']['input'];
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryTopicTreeArgs = {
  after?: InputMaybe<Scalars['String']['input']>;
  branch?: InputMaybe<Scalars['String']['input']>;
  first?: InputMaybe<Scalars['Int']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. Where tokens are checked, what is not granted fails with FORBIDDEN. */
export type QueryTopicsArgs = {
  after?: InputMaybe<Scalars['String']['input']>;
  closed?: InputMaybe<Scalars['Boolean']['input']>;
  contains?: InputMaybe<Scalars['String']['input']>;
  first?: InputMaybe<Scalars['Int']['input']>;
  pattern?: InputMaybe<Scalars['String']['input']>;
};

/** A key that a reader of latest values should forget. */
export type RemovedKey = {
  __typename?: 'RemovedKey';
  /** The key. */
  key: Scalars['String']['output'];
  /** The key's topic. */
  topic: Scalars['String']['output'];
};

/** A position that the broker keeps for its caller, under a name. */
export type ResumeRecordInput = {
  /** The position. */
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  /** Any text of up to 512 bytes. Each user has its own names. */
  name: Scalars['String']['input'];
  /** What the position is in: topic names or patterns, which the caller must be granted. They are part of the record's name. */
  topics: Array<Scalars['String']['input']>;
};

/** What became of one receipt. */
export type Settlement = {
  __typename?: 'Settlement';
  /** After extend: the lease's new end. */
  leaseEndsAt?: Maybe<Scalars['DateTime']['output']>;
  /** False if the lease has passed to another delivery, or was voided. Acking a message that is already done is true. */
  ok: Scalars['Boolean']['output'];
  /** The receipt, as it was given. */
  receipt: Scalars['ID']['output'];
};

/**
 * How the broker is doing. Totals count from `startedAt`, so a rate is the difference between two readings over the
 * difference in `at`. Where several brokers share Postgres, the fields marked "this process" cover only the one that
 * answers. The others cover the whole log, and are counted less often as they grow costly, so they can lag.
 */
export type Stats = {
  __typename?: 'Stats';
  /** Acks that this process accepted: of deliveries, and by ackMessage. One that is sent again counts again. */
  acked: Scalars['Long']['output'];
  /** When this reading was taken. */
  at: Scalars['DateTime']['output'];
  /** Open sockets, and HTTP requests that are streaming or waiting for messages, on this process. */
  connections: Scalars['Int']['output'];
  /** Consumers on the log. */
  consumerCount: Scalars['Long']['output'];
  /** Messages handed to readers and workers by this process, once for each who was given one. */
  delivered: Scalars['Long']['output'];
  /** The consumers that have a backlog, the largest first, as they were when last counted. */
  furthestBehind: Array<Consumer>;
  /** Gaps that readers and workers of this process have met. */
  gaps: Scalars['Long']['output'];
  /** Messages in the log. */
  messageCount: Scalars['Long']['output'];
  /** Messages stored by this process. Duplicates are not counted. */
  published: Scalars['Long']['output'];
  /** When this process opened the log. */
  startedAt: Scalars['DateTime']['output'];
  /** The size of the SQLite file with its write-ahead log, or of the Postgres schema's tables and indexes. */
  storageBytes: Scalars['Long']['output'];
  /** "sqlite" or "postgres". */
  store: Scalars['String']['output'];
  /** Subscriptions to messages or deliveries, and reads that are waiting for them, on this process. */
  subscriptions: Scalars['Int']['output'];
  /** Topics in the log, the broker's own included. */
  topicCount: Scalars['Long']['output'];
  /** The version of Tailwater that this process runs. */
  version: Scalars['String']['output'];
};


/**
 * How the broker is doing. Totals count from `startedAt`, so a rate is the difference between two readings over the
 * difference in `at`. Where several brokers share Postgres, the fields marked "this process" cover only the one that
 * answers. The others cover the whole log, and are counted less often as they grow costly, so they can lag.
 */
export type StatsFurthestBehindArgs = {
  first?: InputMaybe<Scalars['Int']['input']>;
};

/** Streams, over WebSocket, server-sent events or Apollo's multipart responses. */
export type Subscription = {
  __typename?: 'Subscription';
  /** Work from a consumer, at most prefetch unacked at a time. Leases last until their end even if the socket drops. */
  deliveries: Delivery;
  /** Query.listeners: now, and whenever it changes. */
  listeners: Scalars['Int']['output'];
  /** Each message after lastMessageId, in order, then live. It completes once it has drained topics that are all closed. */
  messages: Message;
  /** The same stream in pages. The first page comes at once, even if empty, and says that the subscription is live. */
  pages: Page;
};


/** Streams, over WebSocket, server-sent events or Apollo's multipart responses. */
export type SubscriptionDeliveriesArgs = {
  autoAck?: InputMaybe<Scalars['Boolean']['input']>;
  consumer: Scalars['String']['input'];
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  prefetch?: InputMaybe<Scalars['Int']['input']>;
  topics?: InputMaybe<Array<Scalars['String']['input']>>;
};


/** Streams, over WebSocket, server-sent events or Apollo's multipart responses. */
export type SubscriptionListenersArgs = {
  exact?: InputMaybe<Scalars['Boolean']['input']>;
  topic: Scalars['String']['input'];
};


/** Streams, over WebSocket, server-sent events or Apollo's multipart responses. */
export type SubscriptionMessagesArgs = {
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  latestPerKey?: InputMaybe<Scalars['Boolean']['input']>;
  onGap?: InputMaybe<OnGap>;
  promiscuous?: InputMaybe<Scalars['Boolean']['input']>;
  resumeKey?: InputMaybe<Scalars['String']['input']>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  unackedOnly?: InputMaybe<Scalars['Boolean']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
};


/** Streams, over WebSocket, server-sent events or Apollo's multipart responses. */
export type SubscriptionPagesArgs = {
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  latestPerKey?: InputMaybe<Scalars['Boolean']['input']>;
  limit?: InputMaybe<Scalars['Int']['input']>;
  promiscuous?: InputMaybe<Scalars['Boolean']['input']>;
  reportClosed?: InputMaybe<Scalars['Boolean']['input']>;
  resumeKey?: InputMaybe<Scalars['String']['input']>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  unackedOnly?: InputMaybe<Scalars['Boolean']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
};

/** A topic that has had a message, or is closed. */
export type Topic = {
  __typename?: 'Topic';
  /** The size of their payloads, headers and keys. */
  bytes: Scalars['Long']['output'];
  /** When it was closed. */
  closedAt?: Maybe<Scalars['DateTime']['output']>;
  /** The id of the oldest of them. */
  firstMessageId?: Maybe<Scalars['ID']['output']>;
  /** The id of the last message that it has had, even if that is gone. This is what expectedLastId goes by. */
  lastMessageId?: Maybe<Scalars['ID']['output']>;
  /** The number of its messages that are stored. */
  messageCount: Scalars['Long']['output'];
  /** Its name. */
  name: Scalars['String']['output'];
  /** The settings in force for it. */
  policy: Policy;
};

/** A topic, or a branch: all the topics under one name. The topic orders and the branch orders.> are two nodes. */
export type TopicNode = {
  __typename?: 'TopicNode';
  /** The topic's name, or the branch's pattern. */
  name: Scalars['String']['output'];
  /** Null for a branch. */
  topic?: Maybe<Topic>;
  /** Added up over the topic, or over all in the branch at any depth. It takes time in proportion to their number. */
  totals: TopicTotals;
};

/** The size of some topics together. */
export type TopicTotals = {
  __typename?: 'TopicTotals';
  /** The size of those messages, as Topic.bytes counts it. */
  bytes: Scalars['Long']['output'];
  /** The number of their messages that are stored. */
  messageCount: Scalars['Long']['output'];
  /** How many there are. */
  topicCount: Scalars['Long']['output'];
};

/** What a publish does when its topic is at a cap. */
export type WhenFull =
  /** Removes the topic's oldest messages to make room. */
  | 'DROP_OLDEST'
  /** Fails with LIMIT_EXCEEDED. */
  | 'REJECT_NEW';



export type ResolverTypeWrapper<T> = Promise<T> | T;


export type ResolverWithResolve<TResult, TParent, TContext, TArgs> = {
  resolve: ResolverFn<TResult, TParent, TContext, TArgs>;
};
export type Resolver<TResult, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> = ResolverFn<TResult, TParent, TContext, TArgs> | ResolverWithResolve<TResult, TParent, TContext, TArgs>;

export type ResolverFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => Promise<TResult> | TResult;

export type SubscriptionSubscribeFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => AsyncIterable<TResult> | Promise<AsyncIterable<TResult>>;

export type SubscriptionResolveFn<TResult, TParent, TContext, TArgs> = (
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => TResult | Promise<TResult>;

export interface SubscriptionSubscriberObject<TResult, TKey extends string, TParent, TContext, TArgs> {
  subscribe: SubscriptionSubscribeFn<{ [key in TKey]: TResult }, TParent, TContext, TArgs>;
  resolve?: SubscriptionResolveFn<TResult, { [key in TKey]: TResult }, TContext, TArgs>;
}

export interface SubscriptionResolverObject<TResult, TParent, TContext, TArgs> {
  subscribe: SubscriptionSubscribeFn<any, TParent, TContext, TArgs>;
  resolve: SubscriptionResolveFn<TResult, any, TContext, TArgs>;
}

export type SubscriptionObject<TResult, TKey extends string, TParent, TContext, TArgs> =
  | SubscriptionSubscriberObject<TResult, TKey, TParent, TContext, TArgs>
  | SubscriptionResolverObject<TResult, TParent, TContext, TArgs>;

export type SubscriptionResolver<TResult, TKey extends string, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> =
  | ((...args: any[]) => SubscriptionObject<TResult, TKey, TParent, TContext, TArgs>)
  | SubscriptionObject<TResult, TKey, TParent, TContext, TArgs>;

export type TypeResolveFn<TTypes, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>> = (
  parent: TParent,
  context: TContext,
  info: GraphQLResolveInfo
) => Maybe<TTypes> | Promise<Maybe<TTypes>>;

export type IsTypeOfResolverFn<T = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>> = (obj: T, context: TContext, info: GraphQLResolveInfo) => boolean | Promise<boolean>;

export type NextResolverFn<T> = () => Promise<T>;

export type DirectiveResolverFn<TResult = Record<PropertyKey, never>, TParent = Record<PropertyKey, never>, TContext = Record<PropertyKey, never>, TArgs = Record<PropertyKey, never>> = (
  next: NextResolverFn<TResult>,
  parent: TParent,
  args: TArgs,
  context: TContext,
  info: GraphQLResolveInfo
) => TResult | Promise<TResult>;





/** Mapping between all available schema types and the resolvers types */
export type ResolversTypes = {
  Boolean: ResolverTypeWrapper<Scalars['Boolean']['output']>;
  Connection: ResolverTypeWrapper<Connection>;
  Consumer: ResolverTypeWrapper<ConsumerRowModel>;
  ConsumerInput: ConsumerInput;
  DateTime: ResolverTypeWrapper<Scalars['DateTime']['output']>;
  DeadLetter: ResolverTypeWrapper<DeadLetterModel>;
  Delivery: ResolverTypeWrapper<DeliveryModel>;
  Duration: ResolverTypeWrapper<Scalars['Duration']['output']>;
  Filter: Filter;
  Gap: ResolverTypeWrapper<GapModel>;
  GapReason: GapReason;
  ID: ResolverTypeWrapper<Scalars['ID']['output']>;
  Int: ResolverTypeWrapper<Scalars['Int']['output']>;
  JSON: ResolverTypeWrapper<Scalars['JSON']['output']>;
  Long: ResolverTypeWrapper<Scalars['Long']['output']>;
  Message: ResolverTypeWrapper<MessageModel>;
  MessageAck: ResolverTypeWrapper<MessageAckModel>;
  Mutation: ResolverTypeWrapper<Record<PropertyKey, never>>;
  OnGap: OnGap;
  OpenedResumeRecord: ResolverTypeWrapper<OpenedResumeRecord>;
  Ordering: Ordering;
  Page: ResolverTypeWrapper<PageModel>;
  Policy: ResolverTypeWrapper<Policy>;
  PolicyInput: PolicyInput;
  PublishInput: PublishInput;
  PublishResult: ResolverTypeWrapper<PublishResultModel>;
  PullResult: ResolverTypeWrapper<PullResultModel>;
  Query: ResolverTypeWrapper<Record<PropertyKey, never>>;
  RemovedKey: ResolverTypeWrapper<RemovedKey>;
  ResumeRecordInput: ResumeRecordInput;
  Settlement: ResolverTypeWrapper<Settlement>;
  Stats: ResolverTypeWrapper<StatsModel>;
  String: ResolverTypeWrapper<Scalars['String']['output']>;
  Subscription: ResolverTypeWrapper<Record<PropertyKey, never>>;
  Topic: ResolverTypeWrapper<TopicRowModel>;
  TopicNode: ResolverTypeWrapper<TopicNodeModel>;
  TopicTotals: ResolverTypeWrapper<TopicTotals>;
  WhenFull: WhenFull;
};

/** Mapping between all available schema types and the resolvers parents */
export type ResolversParentTypes = {
  Boolean: Scalars['Boolean']['output'];
  Connection: Connection;
  Consumer: ConsumerRowModel;
  ConsumerInput: ConsumerInput;
  DateTime: Scalars['DateTime']['output'];
  DeadLetter: DeadLetterModel;
  Delivery: DeliveryModel;
  Duration: Scalars['Duration']['output'];
  Filter: Filter;
  Gap: GapModel;
  ID: Scalars['ID']['output'];
  Int: Scalars['Int']['output'];
  JSON: Scalars['JSON']['output'];
  Long: Scalars['Long']['output'];
  Message: MessageModel;
  MessageAck: MessageAckModel;
  Mutation: Record<PropertyKey, never>;
  OpenedResumeRecord: OpenedResumeRecord;
  Page: PageModel;
  Policy: Policy;
  PolicyInput: PolicyInput;
  PublishInput: PublishInput;
  PublishResult: PublishResultModel;
  PullResult: PullResultModel;
  Query: Record<PropertyKey, never>;
  RemovedKey: RemovedKey;
  ResumeRecordInput: ResumeRecordInput;
  Settlement: Settlement;
  Stats: StatsModel;
  String: Scalars['String']['output'];
  Subscription: Record<PropertyKey, never>;
  Topic: TopicRowModel;
  TopicNode: TopicNodeModel;
  TopicTotals: TopicTotals;
};

export type ConnectionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Connection'] = ResolversParentTypes['Connection']> = {
  connectedAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  consumers?: Resolver<Array<ResolversTypes['String']>, ParentType, ContextType>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  topics?: Resolver<Array<ResolversTypes['String']>, ParentType, ContextType>;
  transport?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  user?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
};

export type ConsumerResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Consumer'] = ResolversParentTypes['Consumer']> = {
  ackTimeout?: Resolver<ResolversTypes['Duration'], ParentType, ContextType>;
  backlog?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  backoff?: Resolver<Array<ResolversTypes['Duration']>, ParentType, ContextType>;
  createdAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  deadLetterCount?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  deadLetters?: Resolver<Array<ResolversTypes['DeadLetter']>, ParentType, ContextType, RequireFields<ConsumerDeadLettersArgs, 'first'>>;
  deleteWhenIdle?: Resolver<Maybe<ResolversTypes['Duration']>, ParentType, ContextType>;
  filter?: Resolver<Maybe<ResolversTypes['JSON']>, ParentType, ContextType>;
  filterText?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  inFlight?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  lastDroppedId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  lastGap?: Resolver<Maybe<ResolversTypes['Gap']>, ParentType, ContextType>;
  lastMessageId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  lastPolledAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  maxAttempts?: Resolver<Maybe<ResolversTypes['Int']>, ParentType, ContextType>;
  maxInFlight?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  ordering?: Resolver<ResolversTypes['Ordering'], ParentType, ContextType>;
  promiscuous?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  topics?: Resolver<Array<ResolversTypes['String']>, ParentType, ContextType>;
  unackedOnly?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  user?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  waiting?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
};

export interface DateTimeScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['DateTime'], any> {
  name: 'DateTime';
}

export type DeadLetterResolvers<ContextType = Context, ParentType extends ResolversParentTypes['DeadLetter'] = ResolversParentTypes['DeadLetter']> = {
  attempts?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  failedAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  message?: Resolver<ResolversTypes['Message'], ParentType, ContextType>;
  reason?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
};

export type DeliveryResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Delivery'] = ResolversParentTypes['Delivery']> = {
  attempt?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  gap?: Resolver<Maybe<ResolversTypes['Gap']>, ParentType, ContextType>;
  leaseEndsAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  message?: Resolver<ResolversTypes['Message'], ParentType, ContextType>;
  receipt?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
};

export interface DurationScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['Duration'], any> {
  name: 'Duration';
}

export type GapResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Gap'] = ResolversParentTypes['Gap']> = {
  afterId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  reason?: Resolver<ResolversTypes['GapReason'], ParentType, ContextType>;
  throughId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
};

export interface JsonScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['JSON'], any> {
  name: 'JSON';
}

export interface LongScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['Long'], any> {
  name: 'Long';
}

export type MessageResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Message'] = ResolversParentTypes['Message']> = {
  ackedAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  ackedBy?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  closesTopic?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  contentType?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  createdAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  expiresAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  headers?: Resolver<ResolversTypes['JSON'], ParentType, ContextType>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  key?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  owner?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  payload?: Resolver<Maybe<ResolversTypes['JSON']>, ParentType, ContextType>;
  payloadText?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  topic?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type MessageAckResolvers<ContextType = Context, ParentType extends ResolversParentTypes['MessageAck'] = ResolversParentTypes['MessageAck']> = {
  message?: Resolver<ResolversTypes['Message'], ParentType, ContextType>;
  won?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
};

export type MutationResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Mutation'] = ResolversParentTypes['Mutation']> = {
  ack?: Resolver<Array<ResolversTypes['Settlement']>, ParentType, ContextType, RequireFields<MutationAckArgs, 'receipts'>>;
  ackMessage?: Resolver<ResolversTypes['MessageAck'], ParentType, ContextType, RequireFields<MutationAckMessageArgs, 'id'>>;
  closeTopic?: Resolver<ResolversTypes['Topic'], ParentType, ContextType, RequireFields<MutationCloseTopicArgs, 'name'>>;
  deleteConsumer?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType, RequireFields<MutationDeleteConsumerArgs, 'name'>>;
  deleteMessage?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType, RequireFields<MutationDeleteMessageArgs, 'id'>>;
  deletePolicy?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType, RequireFields<MutationDeletePolicyArgs, 'pattern'>>;
  deleteTopic?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType, RequireFields<MutationDeleteTopicArgs, 'name'>>;
  discardDeadLetters?: Resolver<ResolversTypes['Int'], ParentType, ContextType, RequireFields<MutationDiscardDeadLettersArgs, 'consumer'>>;
  dropResumeRecords?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType, RequireFields<MutationDropResumeRecordsArgs, 'inputs'>>;
  extend?: Resolver<Array<ResolversTypes['Settlement']>, ParentType, ContextType, RequireFields<MutationExtendArgs, 'receipts'>>;
  nack?: Resolver<Array<ResolversTypes['Settlement']>, ParentType, ContextType, RequireFields<MutationNackArgs, 'receipts' | 'retry'>>;
  openResumeRecord?: Resolver<ResolversTypes['OpenedResumeRecord'], ParentType, ContextType, RequireFields<MutationOpenResumeRecordArgs, 'input'>>;
  publish?: Resolver<ResolversTypes['PublishResult'], ParentType, ContextType, RequireFields<MutationPublishArgs, 'input'>>;
  publishBatch?: Resolver<Array<ResolversTypes['PublishResult']>, ParentType, ContextType, RequireFields<MutationPublishBatchArgs, 'inputs'>>;
  pull?: Resolver<ResolversTypes['PullResult'], ParentType, ContextType, RequireFields<MutationPullArgs, 'autoAck' | 'consumer' | 'limit'>>;
  putConsumer?: Resolver<ResolversTypes['Consumer'], ParentType, ContextType, RequireFields<MutationPutConsumerArgs, 'input'>>;
  putPolicy?: Resolver<ResolversTypes['Policy'], ParentType, ContextType, RequireFields<MutationPutPolicyArgs, 'input'>>;
  redrive?: Resolver<ResolversTypes['Int'], ParentType, ContextType, RequireFields<MutationRedriveArgs, 'consumer'>>;
  release?: Resolver<Array<ResolversTypes['Settlement']>, ParentType, ContextType, RequireFields<MutationReleaseArgs, 'receipts'>>;
  reply?: Resolver<ResolversTypes['PublishResult'], ParentType, ContextType, RequireFields<MutationReplyArgs, 'to'>>;
  saveResumeRecords?: Resolver<ResolversTypes['Int'], ParentType, ContextType, RequireFields<MutationSaveResumeRecordsArgs, 'inputs'>>;
  seekConsumer?: Resolver<ResolversTypes['Consumer'], ParentType, ContextType, RequireFields<MutationSeekConsumerArgs, 'name'>>;
};

export type OpenedResumeRecordResolvers<ContextType = Context, ParentType extends ResolversParentTypes['OpenedResumeRecord'] = ResolversParentTypes['OpenedResumeRecord']> = {
  lastMessageId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  renewAfter?: Resolver<ResolversTypes['Duration'], ParentType, ContextType>;
};

export type PageResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Page'] = ResolversParentTypes['Page']> = {
  closedTopics?: Resolver<Array<ResolversTypes['String']>, ParentType, ContextType>;
  gap?: Resolver<Maybe<ResolversTypes['Gap']>, ParentType, ContextType>;
  hasMore?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  head?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  lastMessageId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  messages?: Resolver<Array<ResolversTypes['Message']>, ParentType, ContextType>;
  removed?: Resolver<Array<ResolversTypes['RemovedKey']>, ParentType, ContextType>;
};

export type PolicyResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Policy'] = ResolversParentTypes['Policy']> = {
  compact?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  dedupeWindow?: Resolver<ResolversTypes['Duration'], ParentType, ContextType>;
  deleteAfterClose?: Resolver<Maybe<ResolversTypes['Duration']>, ParentType, ContextType>;
  deleteWhenAcked?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  keepUnacked?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  maxAge?: Resolver<Maybe<ResolversTypes['Duration']>, ParentType, ContextType>;
  maxBytes?: Resolver<Maybe<ResolversTypes['Long']>, ParentType, ContextType>;
  maxMessages?: Resolver<Maybe<ResolversTypes['Long']>, ParentType, ContextType>;
  pattern?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  whenFull?: Resolver<ResolversTypes['WhenFull'], ParentType, ContextType>;
};

export type PublishResultResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PublishResult'] = ResolversParentTypes['PublishResult']> = {
  duplicate?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  message?: Resolver<Maybe<ResolversTypes['Message']>, ParentType, ContextType>;
};

export type PullResultResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PullResult'] = ResolversParentTypes['PullResult']> = {
  acked?: Resolver<Array<ResolversTypes['Settlement']>, ParentType, ContextType>;
  deliveries?: Resolver<Array<ResolversTypes['Delivery']>, ParentType, ContextType>;
  gap?: Resolver<Maybe<ResolversTypes['Gap']>, ParentType, ContextType>;
};

export type QueryResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Query'] = ResolversParentTypes['Query']> = {
  connections?: Resolver<Array<ResolversTypes['Connection']>, ParentType, ContextType, RequireFields<QueryConnectionsArgs, 'first'>>;
  consumer?: Resolver<Maybe<ResolversTypes['Consumer']>, ParentType, ContextType, RequireFields<QueryConsumerArgs, 'name'>>;
  consumers?: Resolver<Array<ResolversTypes['Consumer']>, ParentType, ContextType, RequireFields<QueryConsumersArgs, 'first'>>;
  head?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  history?: Resolver<ResolversTypes['Page'], ParentType, ContextType, RequireFields<QueryHistoryArgs, 'latestPerKey' | 'limit' | 'newestFirst' | 'promiscuous' | 'topics' | 'unackedOnly'>>;
  listeners?: Resolver<ResolversTypes['Int'], ParentType, ContextType, RequireFields<QueryListenersArgs, 'exact' | 'topic'>>;
  message?: Resolver<Maybe<ResolversTypes['Message']>, ParentType, ContextType, RequireFields<QueryMessageArgs, 'id'>>;
  policies?: Resolver<Array<ResolversTypes['Policy']>, ParentType, ContextType>;
  policy?: Resolver<ResolversTypes['Policy'], ParentType, ContextType, RequireFields<QueryPolicyArgs, 'pattern'>>;
  replyTo?: Resolver<Maybe<ResolversTypes['Message']>, ParentType, ContextType, RequireFields<QueryReplyToArgs, 'id'>>;
  stats?: Resolver<ResolversTypes['Stats'], ParentType, ContextType>;
  topic?: Resolver<Maybe<ResolversTypes['Topic']>, ParentType, ContextType, RequireFields<QueryTopicArgs, 'name'>>;
  topicTree?: Resolver<Array<ResolversTypes['TopicNode']>, ParentType, ContextType, RequireFields<QueryTopicTreeArgs, 'branch' | 'first'>>;
  topics?: Resolver<Array<ResolversTypes['Topic']>, ParentType, ContextType, RequireFields<QueryTopicsArgs, 'first' | 'pattern'>>;
};

export type RemovedKeyResolvers<ContextType = Context, ParentType extends ResolversParentTypes['RemovedKey'] = ResolversParentTypes['RemovedKey']> = {
  key?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  topic?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type SettlementResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Settlement'] = ResolversParentTypes['Settlement']> = {
  leaseEndsAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  ok?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  receipt?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
};

export type StatsResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Stats'] = ResolversParentTypes['Stats']> = {
  acked?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  at?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  connections?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  consumerCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  delivered?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  furthestBehind?: Resolver<Array<ResolversTypes['Consumer']>, ParentType, ContextType, RequireFields<StatsFurthestBehindArgs, 'first'>>;
  gaps?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  messageCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  published?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  startedAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  storageBytes?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  store?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  subscriptions?: Resolver<ResolversTypes['Int'], ParentType, ContextType>;
  topicCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  version?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type SubscriptionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Subscription'] = ResolversParentTypes['Subscription']> = {
  deliveries?: SubscriptionResolver<ResolversTypes['Delivery'], "deliveries", ParentType, ContextType, RequireFields<SubscriptionDeliveriesArgs, 'autoAck' | 'consumer' | 'prefetch'>>;
  listeners?: SubscriptionResolver<ResolversTypes['Int'], "listeners", ParentType, ContextType, RequireFields<SubscriptionListenersArgs, 'exact' | 'topic'>>;
  messages?: SubscriptionResolver<ResolversTypes['Message'], "messages", ParentType, ContextType, RequireFields<SubscriptionMessagesArgs, 'latestPerKey' | 'onGap' | 'promiscuous' | 'topics' | 'unackedOnly'>>;
  pages?: SubscriptionResolver<ResolversTypes['Page'], "pages", ParentType, ContextType, RequireFields<SubscriptionPagesArgs, 'latestPerKey' | 'limit' | 'promiscuous' | 'reportClosed' | 'topics' | 'unackedOnly'>>;
};

export type TopicResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Topic'] = ResolversParentTypes['Topic']> = {
  bytes?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  closedAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  firstMessageId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  lastMessageId?: Resolver<Maybe<ResolversTypes['ID']>, ParentType, ContextType>;
  messageCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  policy?: Resolver<ResolversTypes['Policy'], ParentType, ContextType>;
};

export type TopicNodeResolvers<ContextType = Context, ParentType extends ResolversParentTypes['TopicNode'] = ResolversParentTypes['TopicNode']> = {
  name?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  topic?: Resolver<Maybe<ResolversTypes['Topic']>, ParentType, ContextType>;
  totals?: Resolver<ResolversTypes['TopicTotals'], ParentType, ContextType>;
};

export type TopicTotalsResolvers<ContextType = Context, ParentType extends ResolversParentTypes['TopicTotals'] = ResolversParentTypes['TopicTotals']> = {
  bytes?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  messageCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
  topicCount?: Resolver<ResolversTypes['Long'], ParentType, ContextType>;
};

export type Resolvers<ContextType = Context> = {
  Connection?: ConnectionResolvers<ContextType>;
  Consumer?: ConsumerResolvers<ContextType>;
  DateTime?: GraphQLScalarType;
  DeadLetter?: DeadLetterResolvers<ContextType>;
  Delivery?: DeliveryResolvers<ContextType>;
  Duration?: GraphQLScalarType;
  Gap?: GapResolvers<ContextType>;
  JSON?: GraphQLScalarType;
  Long?: GraphQLScalarType;
  Message?: MessageResolvers<ContextType>;
  MessageAck?: MessageAckResolvers<ContextType>;
  Mutation?: MutationResolvers<ContextType>;
  OpenedResumeRecord?: OpenedResumeRecordResolvers<ContextType>;
  Page?: PageResolvers<ContextType>;
  Policy?: PolicyResolvers<ContextType>;
  PublishResult?: PublishResultResolvers<ContextType>;
  PullResult?: PullResultResolvers<ContextType>;
  Query?: QueryResolvers<ContextType>;
  RemovedKey?: RemovedKeyResolvers<ContextType>;
  Settlement?: SettlementResolvers<ContextType>;
  Stats?: StatsResolvers<ContextType>;
  Subscription?: SubscriptionResolvers<ContextType>;
  Topic?: TopicResolvers<ContextType>;
  TopicNode?: TopicNodeResolvers<ContextType>;
  TopicTotals?: TopicTotalsResolvers<ContextType>;
};

