// An application with a schema of its own. Given a broker's URL, it changes the two lines that the manual says to.
import { GraphQLScalarType } from "graphql";
import { createPubSub, createSchema } from "graphql-yoga";
import { typeDefs } from "../baselines/baseline-schema.js";
import type { Message, PublishInput } from "../baselines/yoga-backends.js";
import { serveWithYoga } from "../baselines/yoga-server.js";

interface PubSub {
  publish(name: "orders", topic: string, message: Message): unknown;
  subscribe(name: "orders", topic: string): AsyncIterable<Message> & { live?: Promise<void> };
}

const [url, token] = process.argv.slice(2);
const built = (path: string): string => new URL(`../../../dist/${path}/index.js`, import.meta.url).href;
const pubSub: PubSub = url
  ? (await import(built("client"))).createClient({ url, token }).createPubSub()
  : createPubSub();
const wrap = url ? (await import(built("graphql-ws"))).resumable : undefined;

let lastId = Date.now() * 1000;
let listeners = 0;

const resolvers = {
  JSON: new GraphQLScalarType({ name: "JSON" }),
  DateTime: new GraphQLScalarType({ name: "DateTime" }),
  Query: { listeners: () => listeners },
  Mutation: {
    async publish(_: unknown, { input }: { input: PublishInput }) {
      const id = String(++lastId);
      await pubSub.publish("orders", input.topic, { ...input, id, createdAt: new Date().toISOString() });
      return { id };
    },
  },
  Subscription: {
    messages: {
      subscribe(_: unknown, { topics }: { topics: [string] }) {
        const messages = pubSub.subscribe("orders", topics[0]);
        Promise.resolve(messages.live).then(() => listeners++);
        return messages;
      },
      resolve: (message: Message) => message,
    },
  },
};

serveWithYoga(createSchema({ typeDefs, resolvers }), wrap);
// A CPU profile is written only at an orderly exit.
process.once("SIGTERM", () => process.exit());
