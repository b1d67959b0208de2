import { getEventListeners } from "node:events";
import { GraphQLScalarType } from "graphql";
import { createPubSub, createSchema, filter as keep, pipe, Repeater } from "graphql-yoga";
import { passes, type SubscriptionArguments, typeDefs } from "./baseline-schema.js";
import type { Backend, Deliver, Message, PublishInput } from "./yoga-backends.js";

/** The baselines' schema, served from `createPubSub`. */
export async function createBaselineSchema(open: (deliver: Deliver) => Backend | Promise<Backend>) {
  const eventTarget = new EventTarget();
  const pubSub = createPubSub<{ message: [topic: string, message: Message] }>({ eventTarget });
  const { publish, listen } = await open((message) => pubSub.publish("message", message.topic, message));

  function subscribe({ topics, filter }: SubscriptionArguments): AsyncIterable<Message> {
    const streams = topics.map((topic) => pubSub.subscribe("message", topic));
    // Merging costs several promises for each delivery, which a lone topic should not pay.
    const messages = streams.length === 1 && streams[0] ? streams[0] : Repeater.merge(streams);
    return filter
      ? pipe(
          messages,
          keep((message: Message) => passes(message, filter)),
        )
      : messages;
  }

  return createSchema({
    typeDefs,
    resolvers: {
      JSON: new GraphQLScalarType({ name: "JSON" }),
      DateTime: new GraphQLScalarType({ name: "DateTime" }),
      Query: {
        listeners: (_: unknown, { topic }: { topic: string }) =>
          getEventListeners(eventTarget, `message:${topic}`).length,
      },
      Mutation: {
        publish: (_: unknown, { input }: { input: PublishInput }) => publish(input),
        publishBatch: (_: unknown, { inputs }: { inputs: PublishInput[] }) => inputs.map(publish),
      },
      Subscription: {
        messages: {
          subscribe: (_: unknown, args: SubscriptionArguments) =>
            listen()?.then(() => subscribe(args)) ?? subscribe(args),
          resolve: (message: Message) => message,
        },
      },
    },
  });
}
