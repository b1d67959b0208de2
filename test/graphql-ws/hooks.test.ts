import { buildSchema, GraphQLError } from "graphql";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { resumable } from "../../src/graphql-ws/index.js";
import { upTo } from "../client/support.js";
import { KEEP_RETRYING, webSocketClient } from "../support/clients.js";
import { openEmbedded, startOwnServer } from "../support/embedded.js";
import { eventually } from "../support/eventually.js";
import { Inbox } from "../support/inbox.js";
import { startProxy } from "../support/network/proxy.js";

/** graphql-ws alone, with no framework around it. */
async function serve(hooks) {
  const broker = await openEmbedded();
  const pubSub = broker.createPubSub();
  const schema = buildSchema("type Query { who: String } type Subscription { n: Int }");
  const roots = { query: { who: (_, { who }) => who }, subscription: { n: () => pubSub.subscribe("n") } };
  const { server, url } = await startOwnServer();
  serveGraphQLWs(resumable({ schema, roots, ...hooks }), new WebSocketServer({ server }));
  const proxy = await startProxy(url);
  const untilListening = (count) => eventually(() => broker.listeners("n")).toBe(count);
  return { pubSub, url, proxy, untilListening, client: webSocketClient(proxy.url, KEEP_RETRYING) };
}

test("the application's own hooks are called, in their order, and its context reaches its resolvers", async () => {
  const calls = new Inbox();
  const names = ["onConnect", "onSubscribe", "onOperation", "onNext", "onComplete", "onDisconnect"];
  const hooks = Object.fromEntries(names.map((name) => [name, async () => void calls.push(name)]));
  const { pubSub, client, untilListening } = await serve({ ...hooks, context: () => ({ who: "ann" }) });
  const inbox = client.subscribe("subscription { n }");
  await untilListening(1);
  await pubSub.publish("n", { n: 1 });
  await inbox.next();
  inbox.stop();
  expect(await calls.take(5)).toEqual(names.slice(0, 5));

  expect(await client.run("{ who }")).toBe("ann");
  await calls.take(4);
  await client.close();
  expect(await calls.next()).toBe("onDisconnect");
});

test("onSubscribe can refuse an operation, and onError can reword that", async () => {
  const { client } = await serve({
    onSubscribe: () => [new GraphQLError("No.")],
    onError: (_ctx, _id, _payload, [{ message }]) => [{ message: `${message} Sorry.` }],
  });
  expect(await client.subscribe("subscription { n }").ended()).toEqual([{ message: "No. Sorry." }]);
});

test("results that onOperation and onNext replace are resumed too", async () => {
  const { pubSub, client, proxy, untilListening } = await serve({
    async *onOperation(_ctx, _id, _payload, _args, results) {
      for await (const { data } of results) yield { data: { n: data.n * 10 } };
    },
    onNext: (_ctx, _id, _payload, _args, { data }) => ({ data: { n: data.n + 1 } }),
  });
  const inbox = client.subscribe("subscription { n }");
  await untilListening(1);
  const link = await proxy.links.next();
  link.swallow();
  await pubSub.publish("n", { n: 1 });
  await link.swallowed('"n":11');
  link.cut();
  expect(await inbox.next()).toBe(11);
});

test("a client that stops reading has one result waiting on the server, and gets all when it reads again", async () => {
  const padding = "x".repeat(1_000_000);
  const unsentBytes = [];
  const { pubSub, url, untilListening } = await serve({
    onNext(ctx, _id, _payload, _args, { data }) {
      unsentBytes.push(ctx.extra.socket.bufferedAmount);
      return { data, extensions: { padding } };
    },
  });
  const opened = new Inbox();
  const inbox = webSocketClient(url, { on: { opened: (each) => opened.push(each) } }).subscribe("subscription { n }");
  await untilListening(1);
  const socket = await opened.next();
  socket.pause();
  for (const n of upTo(60)) await pubSub.publish("n", { n });
  expect(unsentBytes.length).toBeLessThan(40);

  socket.resume();
  expect(await inbox.take(60)).toEqual(upTo(60));
  expect(Math.max(...unsentBytes)).toBeLessThan(1000);
});
