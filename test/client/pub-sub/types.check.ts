// Compiled by types.full.test.ts, and never run.
import type { GraphQLSchema } from "graphql";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import superjson from "superjson";
import { createClient } from "tailwater/client";
import { resumable } from "tailwater/graphql-ws";
import type { WebSocketServer } from "ws";

type Same<A, B> = [A] extends [B] ? ([B] extends [A] ? true : false) : false;
const gives =
  <Expected>() =>
  <Actual>(_: AsyncIterable<Actual>, ..._same: Same<Actual, Expected> extends true ? [] : [never]): void => {};

interface Order {
  at: Date;
  total: bigint;
  lines: { text: string; until?: Date }[];
  format(): string;
}
type Events = { order: [id: string, order: Order]; note: [{ text: string }]; count: [number]; ping: [] };

declare const order: Order;
const client = createClient();
const pubSub = client.createPubSub<Events>();

gives<{ at: string; total: number; lines: { text: string; until?: string }[] }>()(pubSub.subscribe("order", "7"));
gives<null>()(pubSub.subscribe("ping", { resume: false }));
gives<Order>()(client.createPubSub<Events>({ serializer: superjson }).subscribe("order", "7"));
gives<string>()(client.createPubSubEngine<{ at: Date }>().asyncIterableIterator("at"));
gives<Date>()(client.createPubSubEngine<{ at: Date }>({ serializer: superjson }).asyncIterableIterator("at"));

pubSub.publish("ping");
pubSub.publish("order", "7", order, { ttl: "1h", owner: "ann", idempotencyKey: "k" });
pubSub.publish("note", { text: "" }, { ttl: "1h" });
pubSub.publish("count", undefined, 1, { ttl: "1h" });
client.createPubSub().publish("anything", "7", { some: "payload" }, { ttl: "1h" });
// @ts-expect-error: the number would be taken for an id.
pubSub.publish("count", 1, { ttl: "1h" });
// @ts-expect-error: a callback is not an id.
pubSub.subscribe("order", () => {});

declare const schema: GraphQLSchema;
declare const sockets: WebSocketServer;
serveGraphQLWs(resumable({ schema, context: (ctx) => ({ url: ctx.extra.request.url }) }), sockets);
serveGraphQLWs(resumable({ schema }, { user: (ctx) => ctx.extra.request.headers.authorization }), sockets);

type NestOptions = import("@nestjs/apollo").ApolloDriverConfig["subscriptions"];
export const nest: NestOptions = { "graphql-ws": resumable({ onConnect: () => true }) };
