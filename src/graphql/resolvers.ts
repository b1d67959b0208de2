import { RawJson } from "../model/json.js";
import { formatPosition, OLDEST } from "../model/position.js";
import type { Resolvers } from "./generated/types.js";
import { scalars } from "./scalars.js";

/** Translation only: the broker decides. Subscriptions are in feeds.ts. */
export const resolvers = {
  ...scalars,

  Query: {
    head: (_, __, { broker }) => broker.head(),
    message: (_, { id }, { broker }) => broker.message(id),
    history: (_, args, context) => context.broker.history(context, { ...args, waitMs: args.wait ?? 0 }),
    consumer: async (_, { name }, { broker }) => (await broker.consumers.get(name)) ?? null,
    consumers: (_, { first, after }, { broker }) => broker.consumers.list(first, after),
    topic: async (_, { name }, { broker }) => (await broker.topics.get(name)) ?? null,
    topics: (_, args, { broker }) => broker.topics.list(args),
    policies: (_, __, { broker }) => broker.topics.policies(),
    replyTo: (_, { id, wait }, context) => context.broker.replyTo(context, id, wait ?? 0),
    listeners: (_, { topic, exact }, { broker }) => broker.presence.listeners(topic, exact),
    connections: (_, { first, after }, { broker }) => broker.presence.connections(first, after),
  },

  Mutation: {
    publish: (_, { input }, context) => context.broker.publish(context, input),
    publishBatch: (_, { inputs }, context) => context.broker.publishBatch(context, inputs),
    ackMessage: (_, { id }, context) => context.broker.ackMessage(context, id, context.resumeId),

    putConsumer: (_, { input }, context) => context.broker.consumers.put(context, input),
    deleteConsumer: (_, { name }, { broker }) => broker.consumers.delete(name),
    seekConsumer: (_, args, { broker }) => broker.consumers.seek(args),
    redrive: (_, { consumer, messageIds }, { broker }) =>
      broker.consumers.clearDeadLetters("redrive", consumer, messageIds),
    discardDeadLetters: (_, { consumer, messageIds }, { broker }) =>
      broker.consumers.clearDeadLetters("discard", consumer, messageIds),

    pull: (_, args, context) =>
      context.broker.work.pull(context, { ...args, waitMs: args.wait ?? 0, ack: args.ack ?? [] }),
    ack: (_, { receipts }, { broker }) => broker.work.settle(receipts, { kind: "ack" }),
    nack: (_, { receipts, delay = null, reason = null, retry }, { broker }) =>
      broker.work.settle(receipts, { kind: "nack", delayMs: delay, reason, retry }),
    release: (_, { receipts }, { broker }) => broker.work.settle(receipts, { kind: "release" }),
    extend: (_, { receipts, by = null }, { broker }) => broker.work.settle(receipts, { kind: "extend", byMs: by }),

    reply: (_, args, context) => context.broker.reply(context, args),
    putPolicy: (_, { input }, { broker }) => broker.topics.putPolicy(input),
    deletePolicy: (_, { pattern }, { broker }) => broker.topics.deletePolicy(pattern),
    closeTopic: (_, { name }, { broker }) => broker.topics.close(name),
    deleteTopic: (_, { name }, { broker }) => broker.topics.delete(name),
    deleteMessage: (_, { id }, { broker }) => broker.topics.deleteMessage(id),
  },

  Topic: {
    firstMessageId: (topic, _, { broker }) => broker.topics.firstMessageId(topic),
    lastMessageId: ({ lastMessageId }) => (lastMessageId === OLDEST ? null : lastMessageId),
    policy: (topic, _, { broker }) => broker.topics.policyOf(topic),
  },

  Consumer: {
    topics: ({ settings }) => [...settings.topics],
    filter: ({ settings }) => (settings.filterText === null ? null : new RawJson(settings.filterText)),
    promiscuous: ({ settings }) => settings.promiscuous,
    unackedOnly: ({ settings }) => settings.unackedOnly,
    ordering: ({ settings }) => settings.ordering,
    ackTimeout: ({ settings }) => settings.ackTimeoutMs,
    maxAttempts: ({ settings }) => settings.maxAttempts,
    backoff: ({ settings }) => [...settings.backoffMs],
    maxInFlight: ({ settings }) => settings.maxInFlight,
    deleteWhenIdle: ({ settings }) => settings.deleteWhenIdleMs,
    user: ({ settings }) => settings.user,
    lastMessageId: (consumer, _, { broker }) => broker.consumers.settledThrough(consumer),
    backlog: (consumer, _, { broker }) => broker.consumers.backlog(consumer),
    inFlight: ({ counts }) => counts.leased,
    deadLetterCount: ({ counts }) => counts.dead,
    deadLetters: (consumer, { first, after }, { broker }) => broker.consumers.deadLetters(consumer, first, after),
  },

  Message: {
    payload: (message) => new RawJson(message.payloadText),
    headers: (message) => new RawJson(message.headersText),
  },

  Page: {
    lastMessageId: (page) => formatPosition(page.position),
  },
} satisfies Resolvers;

/** Types whose fields take no arguments and resolve at once from the value alone, so that they can be compiled. */
export const PLAIN_TYPES: ReadonlySet<string> = new Set([
  "Delivery",
  "Gap",
  "Message",
  "MessageAck",
  "Page",
  "PublishResult",
  "PullResult",
  "RemovedKey",
  "Settlement",
]);
