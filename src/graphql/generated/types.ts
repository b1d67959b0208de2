import type { Json } from '../../model/json.js';
import type { GraphQLResolveInfo, GraphQLScalarType, GraphQLScalarTypeConfig } from 'graphql';
import type { Gap as GapModel } from '../../model/position.js';
import type { Message as MessageModel } from '../../model/message.js';
import type { Page as PageModel } from '../../broker/page.js';
import type { PublishResult as PublishResultModel } from '../../broker/broker.js';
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
  /** topic, key, headers.NAME, payload, or a path into it: payload.items[0].sku, payload["a.b"]. */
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
  /** The position comes from a log that was since recreated, or restored from an older backup. */
  | 'LOG_REPLACED';

/** One entry in the log. */
export type Message = {
  __typename?: 'Message';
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
  /** The message's body. */
  payload?: Maybe<Scalars['JSON']['output']>;
  /** The payload as JSON text, for clients whose own parser would round large numbers. */
  payloadText: Scalars['String']['output'];
  /** The topic that it was published to. */
  topic: Scalars['String']['output'];
};

/** Writes. Each is answered only once it is on disk. */
export type Mutation = {
  __typename?: 'Mutation';
  /** Appends a message to the log. Answers once the message is on disk. */
  publish: PublishResult;
  /** Appends several messages: all or none, in order. */
  publishBatch: Array<PublishResult>;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPublishArgs = {
  input: PublishInput;
};


/** Writes. Each is answered only once it is on disk. */
export type MutationPublishBatchArgs = {
  inputs: Array<PublishInput>;
};

/** What a subscription to messages does at a gap. */
export type OnGap =
  /** End the subscription with the error code GAP, and the gap in its extensions. */
  | 'FAIL'
  /** Go on with the messages after the gap. */
  | 'SKIP';

/** A stretch of the log. */
export type Page = {
  __typename?: 'Page';
  /** Set when messages that this reader was owed, before this page, are gone. */
  gap?: Maybe<Gap>;
  /** False once the reader has caught up. A page may be empty and still have more. */
  hasMore: Scalars['Boolean']['output'];
  /** The log's head when this page was read: subscribe from here to miss nothing. */
  head: Scalars['ID']['output'];
  /** The position to go on from. It moves past messages that the filter skipped. */
  lastMessageId: Scalars['ID']['output'];
  /** In id order, or the reverse under newestFirst. */
  messages: Array<Message>;
};

/** A message to publish. */
export type PublishInput = {
  /** Default application/json. Under text/* the payload is a string; under any other non-JSON type, base64. */
  contentType?: InputMaybe<Scalars['String']['input']>;
  /** Fails with CONFLICT unless this is the topic's last message id ("0": the topic has had none). */
  expectedLastId?: InputMaybe<Scalars['ID']['input']>;
  /** An object of strings. */
  headers?: InputMaybe<Scalars['JSON']['input']>;
  /** A repeat by the same caller on the same topic, within 24 hours, stores nothing and returns the first id. */
  idempotencyKey?: InputMaybe<Scalars['String']['input']>;
  /** What the message is about: any text. */
  key?: InputMaybe<Scalars['String']['input']>;
  /** The message's body. */
  payload?: InputMaybe<Scalars['JSON']['input']>;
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

/** Reads. They work over HTTP and over WebSocket. */
export type Query = {
  __typename?: 'Query';
  /** The position after everything committed so far. Pass it as lastMessageId to read from now. */
  head: Scalars['ID']['output'];
  /** One page of the log, from the oldest message unless told otherwise. With wait, an empty read waits for a message. */
  history: Page;
  /** One message, or null if there is none with this id or its ttl has passed. */
  message?: Maybe<Message>;
};


/** Reads. They work over HTTP and over WebSocket. */
export type QueryHistoryArgs = {
  before?: InputMaybe<Scalars['ID']['input']>;
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  limit?: InputMaybe<Scalars['Int']['input']>;
  newestFirst?: InputMaybe<Scalars['Boolean']['input']>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
  wait?: InputMaybe<Scalars['Duration']['input']>;
};


/** Reads. They work over HTTP and over WebSocket. */
export type QueryMessageArgs = {
  id: Scalars['ID']['input'];
};

/** Streams, over WebSocket. */
export type Subscription = {
  __typename?: 'Subscription';
  /** Each message after lastMessageId, in order, then live. */
  messages: Message;
  /** The same stream in pages. The first page comes at once, even if empty, and says that the subscription is live. */
  pages: Page;
};


/** Streams, over WebSocket. */
export type SubscriptionMessagesArgs = {
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  onGap?: InputMaybe<OnGap>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
};


/** Streams, over WebSocket. */
export type SubscriptionPagesArgs = {
  filter?: InputMaybe<Filter>;
  lastMessageId?: InputMaybe<Scalars['ID']['input']>;
  limit?: InputMaybe<Scalars['Int']['input']>;
  since?: InputMaybe<Scalars['DateTime']['input']>;
  topics: Array<Scalars['String']['input']>;
  until?: InputMaybe<Scalars['DateTime']['input']>;
};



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
  DateTime: ResolverTypeWrapper<Scalars['DateTime']['output']>;
  Duration: ResolverTypeWrapper<Scalars['Duration']['output']>;
  Filter: Filter;
  Gap: ResolverTypeWrapper<GapModel>;
  GapReason: GapReason;
  ID: ResolverTypeWrapper<Scalars['ID']['output']>;
  Int: ResolverTypeWrapper<Scalars['Int']['output']>;
  JSON: ResolverTypeWrapper<Scalars['JSON']['output']>;
  Message: ResolverTypeWrapper<MessageModel>;
  Mutation: ResolverTypeWrapper<Record<PropertyKey, never>>;
  OnGap: OnGap;
  Page: ResolverTypeWrapper<PageModel>;
  PublishInput: PublishInput;
  PublishResult: ResolverTypeWrapper<PublishResultModel>;
  Query: ResolverTypeWrapper<Record<PropertyKey, never>>;
  String: ResolverTypeWrapper<Scalars['String']['output']>;
  Subscription: ResolverTypeWrapper<Record<PropertyKey, never>>;
};

/** Mapping between all available schema types and the resolvers parents */
export type ResolversParentTypes = {
  Boolean: Scalars['Boolean']['output'];
  DateTime: Scalars['DateTime']['output'];
  Duration: Scalars['Duration']['output'];
  Filter: Filter;
  Gap: GapModel;
  ID: Scalars['ID']['output'];
  Int: Scalars['Int']['output'];
  JSON: Scalars['JSON']['output'];
  Message: MessageModel;
  Mutation: Record<PropertyKey, never>;
  Page: PageModel;
  PublishInput: PublishInput;
  PublishResult: PublishResultModel;
  Query: Record<PropertyKey, never>;
  String: Scalars['String']['output'];
  Subscription: Record<PropertyKey, never>;
};

export interface DateTimeScalarConfig extends GraphQLScalarTypeConfig<ResolversTypes['DateTime'], any> {
  name: 'DateTime';
}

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

export type MessageResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Message'] = ResolversParentTypes['Message']> = {
  contentType?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  createdAt?: Resolver<ResolversTypes['DateTime'], ParentType, ContextType>;
  expiresAt?: Resolver<Maybe<ResolversTypes['DateTime']>, ParentType, ContextType>;
  headers?: Resolver<ResolversTypes['JSON'], ParentType, ContextType>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  key?: Resolver<Maybe<ResolversTypes['String']>, ParentType, ContextType>;
  payload?: Resolver<Maybe<ResolversTypes['JSON']>, ParentType, ContextType>;
  payloadText?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
  topic?: Resolver<ResolversTypes['String'], ParentType, ContextType>;
};

export type MutationResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Mutation'] = ResolversParentTypes['Mutation']> = {
  publish?: Resolver<ResolversTypes['PublishResult'], ParentType, ContextType, RequireFields<MutationPublishArgs, 'input'>>;
  publishBatch?: Resolver<Array<ResolversTypes['PublishResult']>, ParentType, ContextType, RequireFields<MutationPublishBatchArgs, 'inputs'>>;
};

export type PageResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Page'] = ResolversParentTypes['Page']> = {
  gap?: Resolver<Maybe<ResolversTypes['Gap']>, ParentType, ContextType>;
  hasMore?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  head?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  lastMessageId?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  messages?: Resolver<Array<ResolversTypes['Message']>, ParentType, ContextType>;
};

export type PublishResultResolvers<ContextType = Context, ParentType extends ResolversParentTypes['PublishResult'] = ResolversParentTypes['PublishResult']> = {
  duplicate?: Resolver<ResolversTypes['Boolean'], ParentType, ContextType>;
  id?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  message?: Resolver<Maybe<ResolversTypes['Message']>, ParentType, ContextType>;
};

export type QueryResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Query'] = ResolversParentTypes['Query']> = {
  head?: Resolver<ResolversTypes['ID'], ParentType, ContextType>;
  history?: Resolver<ResolversTypes['Page'], ParentType, ContextType, RequireFields<QueryHistoryArgs, 'limit' | 'newestFirst' | 'topics'>>;
  message?: Resolver<Maybe<ResolversTypes['Message']>, ParentType, ContextType, RequireFields<QueryMessageArgs, 'id'>>;
};

export type SubscriptionResolvers<ContextType = Context, ParentType extends ResolversParentTypes['Subscription'] = ResolversParentTypes['Subscription']> = {
  messages?: SubscriptionResolver<ResolversTypes['Message'], "messages", ParentType, ContextType, RequireFields<SubscriptionMessagesArgs, 'onGap' | 'topics'>>;
  pages?: SubscriptionResolver<ResolversTypes['Page'], "pages", ParentType, ContextType, RequireFields<SubscriptionPagesArgs, 'limit' | 'topics'>>;
};

export type Resolvers<ContextType = Context> = {
  DateTime?: GraphQLScalarType;
  Duration?: GraphQLScalarType;
  Gap?: GapResolvers<ContextType>;
  JSON?: GraphQLScalarType;
  Message?: MessageResolvers<ContextType>;
  Mutation?: MutationResolvers<ContextType>;
  Page?: PageResolvers<ContextType>;
  PublishResult?: PublishResultResolvers<ContextType>;
  Query?: QueryResolvers<ContextType>;
  Subscription?: SubscriptionResolvers<ContextType>;
};

