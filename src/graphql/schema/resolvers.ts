import { waitingCountOf } from "../../broker/consumers/unfinished-work.js";
import { targetOf } from "../../model/claims/revocations.js";
import { RawJson } from "../../model/json/json.js";
import { formatPosition, OLDEST } from "../../model/position.js";
import type { Resolvers } from "../generated/types.js";
import { answerRoom } from "../limits/answer-room.js";
import { resumeRecordMutations } from "./resume-records.js";
import { refuseLongDigits } from "./scalars.js";
import { scheduleResolvers } from "./schedules.js";

/** Translation only: the broker decides. Subscriptions are in subscriptions.ts. */
export const resolvers = {
  Query: {
    head: (_, __, { broker }) => broker.head(),
    hasPosition: (_, { lastMessageId }, { broker }) => broker.hasPosition(lastMessageId),
    message: (_, { id }, context) => context.broker.message(context, id),
    history: (_, args, context) => context.broker.history(context, { ...args, waitMs: args.wait ?? 0 }),
    consumer: async (_, { name }, context) => (await context.broker.consumers.get(context, name)) ?? null,
    consumers: (_, args, context) =>
      args.orderBy === "NAME" && args.offset === 0
        ? context.broker.consumers.list(context, args.first, args.after, args.contains)
        : context.broker.monitor.rankConsumers(context, args),
    seekPreview: (_, args, context) => context.broker.consumers.previewSeek(context, args),
    topic: async (_, { name }, context) => (await context.broker.topics.get(context, name)) ?? null,
    topics: (_, args, context) => context.broker.topics.browser.find(context, args),
    topicTree: (_, args, context) => context.broker.topics.browser.level(context, args),
    policy: (_, { pattern, inherited }, context) => context.broker.topics.policy(context, pattern, inherited),
    policySources: async (_, { pattern }, context) =>
      (await context.broker.topics.policySources(context, pattern)).map((row) => ({
        pattern: row.pattern,
        settings: Object.keys(row.settings).sort(),
      })),
    policies: (_, __, context) => context.broker.topics.policies(context),
    types: (_, __, { broker }) => broker.types.refresh(),
    topicType: async (_, { topic }, { broker }) => (await broker.types.typeOf(topic)) ?? null,
    schedule: (_, args, context) => context.broker.schedules.get(context, args),
    schedules: (_, args, context) => context.broker.schedules.list(context, args),
    configText: (_, { sections }, context) => context.broker.configuration.export(context, sections),
    replyTo: (_, { id, wait }, context) => context.broker.replyTo(context, id, wait ?? 0),
    listeners: (_, { topic, exact }, context) => context.broker.presence.listeners(context, topic, exact),
    members: (_, { topic, first, after }, context) =>
      context.broker.presence.members.list(context, topic, first, after),
    connections: (_, args, context) => context.broker.presence.connections(context, args),
    revocations: (_, { first, after }, context) => context.broker.revocations.list(context, first, after),
    callerGrants: (_, __, { grants }) => new RawJson(JSON.stringify(grants)),
    asksApplication: (_, __, { hook }) => hook !== undefined,
    stats: (_, __, context) => context.broker.monitor.stats(context),
  },

  Mutation: {
    publish: (_, args, context) => context.broker.publish(context, args.input, args),
    publishBatch: (_, args, context) => context.broker.publishBatch(context, args.inputs, args),
    ackMessage: (_, { id }, context) => context.broker.ackMessage(context, id, context.resumeId),

    putConsumer: (_, { input, mustExist }, context) =>
      context.broker.consumers.put(context, input, "change", mustExist),
    deleteConsumer: (_, { name }, context) => context.broker.consumers.delete(context, name),
    seekConsumer: (_, args, context) => context.broker.consumers.seek(context, args),
    redrive: (_, { consumer, messageIds, ...search }, context) =>
      context.broker.deadLetters.clear(context, "redrive", consumer, messageIds, search),
    discardDeadLetters: (_, { consumer, messageIds, ...search }, context) =>
      context.broker.deadLetters.clear(context, "discard", consumer, messageIds, search),

    pull: (_, { maxBytes, ...args }, context, info) => {
      const request = { ...args, waitMs: args.wait ?? 0, ack: args.ack ?? [] };
      const room = maxBytes == null ? undefined : answerRoom({ ...request, maxBytes }, info);
      return context.broker.deliveries.pull(context, { ...request, answerRoom: room });
    },
    ack: (_, { receipts }, context) => context.broker.settlements.settle(context, receipts, { kind: "ack" }),
    nack: (_, { receipts, delay = null, reason = null, retry }, context) =>
      context.broker.settlements.settle(context, receipts, { kind: "nack", delayMs: delay, reason, retry }),
    release: (_, { receipts }, context) => context.broker.settlements.settle(context, receipts, { kind: "release" }),
    extend: (_, { receipts, by = null }, context) =>
      context.broker.settlements.settle(context, receipts, { kind: "extend", byMs: by }),

    putSchedule: (_, { input }, context) => context.broker.schedules.put(context, input),
    deleteSchedule: (_, args, context) => context.broker.schedules.delete(context, args),

    ...resumeRecordMutations,

    reply: (_, args, context) => context.broker.reply(context, args),
    putPolicy: (_, { input, inherit }, context) =>
      context.broker.topics.putPolicy(context, refuseLongDigits(input), inherit ?? []),
    deletePolicy: (_, { pattern }, context) => context.broker.topics.deletePolicy(context, pattern),
    putTypes: (_, { sdl, force }, context) => context.broker.types.put(context, sdl, force),
    apply: (_, args, context) => context.broker.configuration.apply(context, args),
    closeTopic: (_, { name, mustExist }, context) => context.broker.topics.close(context, name, mustExist),
    deleteTopic: (_, { name }, context) => context.broker.topics.delete(context, name),
    deleteMessage: (_, { id }, context) => context.broker.topics.deleteMessage(context, id),
    reauthorize: (_, { user, topic = null }, context) =>
      context.broker.accessChanges.reauthorize(context, user, topic).then(() => true),
    revoke: (_, args, context) => context.broker.revocations.revoke(context, args).then(() => true),
    liftRevocation: (_, args, context) => context.broker.revocations.lift(context, args),
  },

  Topic: {
    firstMessageId: (topic, _, { broker }) => broker.topics.firstMessageId(topic),
    lastMessageId: ({ lastMessageId }) => (lastMessageId === OLDEST ? null : lastMessageId),
    policy: (topic, _, { broker }) => broker.topics.policyOf(topic),
  },

  TopicTypes: {
    topics: ({ events }) => [...events],
  },

  TopicType: {
    name: ({ type }) => type.name,
    topic: ({ template }) => template,
    key: ({ key }) => key?.name ?? null,
    strict: ({ isStrict }) => isStrict,
    subscription: ({ subscriptionName }) => subscriptionName,
    mutation: ({ mutationName }) => mutationName,
  },

  Revocation: {
    user: ({ id }) => targetOf(id).user,
    tokenId: ({ id }) => targetOf(id).tokenId,
  },

  TopicNode: {
    totals: (node, _, { broker }) => broker.topics.browser.totalsOf(node),
  },

  Consumer: {
    topics: ({ settings }) => [...settings.topics],
    filter: ({ settings }) => (settings.filterText === null ? null : new RawJson(settings.filterText)),
    filterText: ({ settings }) => settings.filterText,
    promiscuous: ({ settings }) => settings.promiscuous,
    unackedOnly: ({ settings }) => settings.unackedOnly,
    ordering: ({ settings }) => settings.ordering,
    ackTimeout: ({ settings }) => settings.ackTimeoutMs,
    maxAttempts: ({ settings }) => settings.maxAttempts,
    backoff: ({ settings }) => [...settings.backoffMs],
    maxInFlight: ({ settings }) => settings.maxInFlight,
    deleteWhenIdle: ({ settings }) => settings.deleteWhenIdleMs,
    rateLimit: ({ settings: { rateLimit } }) => rateLimit && { count: rateLimit.count, per: rateLimit.perMs },
    paused: ({ settings }) => settings.paused,
    user: ({ settings }) => settings.user,
    lastMessageId: (consumer, _, { broker }) => broker.consumers.settledThrough(consumer),
    backlog: (consumer, _, { broker }) => broker.consumers.backlog(consumer),
    inFlight: ({ counts }) => counts.leased,
    waiting: waitingCountOf,
    oldestPendingAt: (consumer, _, { broker }) => broker.consumers.oldestPendingAt(consumer),
    pending: (consumer, page, context) => context.broker.jobs.pending(context, consumer, page),
    deadLetterCount: ({ counts }) => counts.dead,
    deadLetters: (consumer, { first, after, ...search }, context) =>
      context.broker.deadLetters.list(context, consumer, first, after, search),
  },

  ...scheduleResolvers,

  Stats: {
    storageBytes: async (stats) => (await stats.sizes()).storageBytes,
    messageCount: async (stats) => (await stats.sizes()).messageCount,
    topicCount: async (stats) => (await stats.sizes()).topicCount,
    consumerCount: async (stats) => (await stats.sizes()).consumerCount,
    furthestBehind: (stats, { first }) => stats.furthestBehind(first),
  },

  Message: {
    payload: (message) => new RawJson(message.payloadText),
    headers: (message) => new RawJson(message.headersText),
    consumers: (message, page, context) => context.broker.jobs.statuses(context, message, page),
  },

  Page: {
    lastMessageId: (page) => formatPosition(page.position),
    closedTopics: (page) => page.closedTopics ?? [],
  },
} satisfies Resolvers;

/**
 * Types whose fields take no arguments and resolve at once from the value alone, so that they can be compiled.
 * `Message.consumers` does neither, but its own type is not listed, so a selection that has it is not compiled.
 */
export const PLAIN_TYPES: ReadonlySet<string> = new Set([
  "Delivery",
  "Gap",
  "MemberChange",
  "Message",
  "MessageAck",
  "Page",
  "PublishResult",
  "PullResult",
  "RemovedKey",
  "Settlement",
]);
