// An API process: an application with a schema of its own, whose pub/sub is on the brokers.
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { format } from "node:util";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { createSchema, Repeater } from "graphql-yoga";
import { WebSocketServer } from "ws";
import { type ClientOptions, createClient, type Message } from "../../src/client/index.js";
import { resumable } from "../../src/graphql-ws/index.js";
import type { Report } from "../world/server-process.js";

export interface Orders {
  client: ClientOptions;
}

const orders: Orders = JSON.parse(process.argv[2] as string);
const tell = (report: Report): unknown => process.send?.(report);
// That is where graphql-ws and our client report what they cannot handle.
console.error = (...parts) => tell({ fault: format(...parts) });

const client = createClient(orders.client);
const pubSub = client.createPubSub<Record<string, [string]>>();
const engine = client.createPubSubEngine<Record<string, string>>();

const schema = createSchema({
  typeDefs: `
    type Event { id: ID!, payload: String! }
    type Gap { afterId: ID!, throughId: ID!, reason: String! }
    type News { payload: String, gap: Gap }
    type Query { unused: Int }
    type Subscription { event(topic: String!): Event!, news(topics: [String!]!): News! }`,
  resolvers: {
    Subscription: {
      event: { subscribe: (_, { topic }) => pubSub.messages(topic as string), resolve: slowly },
      news: { subscribe: (_, { topics }) => payloadsAndGaps(topics), resolve: (news: unknown) => news },
    },
  },
});

/** So that faults find messages that have been read from the broker, and not yet sent. */
async function slowly(message: Message): Promise<Message> {
  if (Number(message.id) % 4 === 0) await sleep(30);
  return message;
}

/** Each `push` is awaited, so nothing counts as done before it has been sent. */
function payloadsAndGaps(topics: string[]): AsyncIterable<unknown> {
  return new Repeater(async (push, stop) => {
    const payloads = engine.asyncIterableIterator(topics, { onGap: async (gap) => void (await push({ gap })) });
    stop.then(() => payloads.return?.());
    for await (const payload of payloads) await push({ payload });
    stop();
  });
}

const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
const server = serveGraphQLWs(resumable({ schema, onConnect: () => ({ pid: process.pid }) }), sockets);
await once(sockets, "listening");
process.once("SIGTERM", async () => {
  // It does not wait for its clients, whose links may be silent.
  void server.dispose();
  await client.close();
  process.exit(0);
});
tell({ port: (sockets.address() as AddressInfo).port });
