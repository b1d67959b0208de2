import { RawJson } from "../model/json.js";
import type { Resolvers } from "./generated/types.js";
import { scalars } from "./scalars.js";

/** Translation only: the broker decides. Subscriptions are in feeds.ts. */
export const resolvers = {
  ...scalars,

  Query: {
    head: (_, __, { broker }) => broker.head(),
    message: (_, { id }, { broker }) => broker.message(id),
    history: (_, args, context) => context.broker.history(context, { ...args, waitMs: args.wait ?? 0 }),
  },

  Mutation: {
    publish: (_, { input }, context) => context.broker.publish(context, input),
    publishBatch: (_, { inputs }, context) => context.broker.publishBatch(context, inputs),
  },

  Message: {
    payload: (message) => new RawJson(message.payloadText),
    headers: (message) => new RawJson(message.headersText),
  },

  Page: {
    lastMessageId: (page) => page.position,
  },
} satisfies Resolvers;

/** Types whose fields take no arguments and resolve at once from the value alone, so that they can be compiled. */
export const PLAIN_TYPES: ReadonlySet<string> = new Set(["Gap", "Message", "Page", "PublishResult"]);
