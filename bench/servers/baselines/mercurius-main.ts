// Mercurius's process: its own pub/sub and WebSocket transport, with its query compiler on.
import Fastify from "fastify";
import mercurius, { type MercuriusContext } from "mercurius";
import { passes, type SubscriptionArguments, typeDefs } from "./baseline-schema.js";
import { inMemory, type Message, type PublishInput } from "./yoga-backends.js";

const app = Fastify();
const { publish } = inMemory((message) => app.graphql.pubsub.publish({ topic: message.topic, payload: message }));
/** It only rises, since no scenario has a subscriber leave this server. */
let listeners = 0;

async function subscribe(_: unknown, { topics }: SubscriptionArguments, { pubsub }: MercuriusContext) {
  const messages = await pubsub.subscribe(topics);
  listeners++;
  return messages;
}

const subscribeFiltered = mercurius.withFilter(subscribe, (message: Message, { filter }: SubscriptionArguments) =>
  passes(message, filter),
);

await app.register(mercurius, {
  schema: typeDefs,
  jit: 1,
  subscription: { fullWsTransport: true },
  resolvers: {
    Query: { listeners: () => listeners },
    Mutation: {
      publish: (_: unknown, { input }: { input: PublishInput }) => publish(input),
      publishBatch: (_: unknown, { inputs }: { inputs: PublishInput[] }) => inputs.map(publish),
    },
    Subscription: {
      messages: {
        subscribe: (root, args, context, info) =>
          args.filter ? subscribeFiltered(root, args, context, info) : subscribe(root, args, context),
        resolve: (message: Message) => message,
      },
    },
  },
});

console.log(`Listening on ${await app.listen({ host: "127.0.0.1", port: 0 })}/graphql`);
