import { ApolloClient, gql, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { expect, test } from "vitest";
import { KEEP_RETRYING, webSocketClient } from "../../../support/clients.js";
import { newSchema } from "../../../support/database.js";
import { Inbox } from "../../../support/inbox.js";
import { startProxy } from "../../../support/network/proxy.js";
import { ack, NEVER_POLL, pull, putConsumer, spawnNodes } from "../../../support/postgres/cluster.js";
import { startPostgresProxy } from "../../../support/postgres/proxy.js";
import { history, idsOf, messages, messagesOf, numbered, subscribed } from "../../../support/reading.js";

test("stock Apollo loses nothing when it is moved between nodes, by a cut link, a stop or a kill", async () => {
  const [a, b, c] = await spawnNodes({}, [{}, {}, {}]);
  const balancer = await startProxy(a.url);
  const socket = webSocketClient(balancer.url, KEEP_RETRYING);
  const ids = new Inbox<string>();
  new ApolloClient({ link: new GraphQLWsLink(socket.client), cache: new InMemoryCache() })
    .subscribe({ query: gql('subscription { messages(topics: ["t"]) { id } }'), fetchPolicy: "no-cache" })
    .subscribe(({ data, error }) => (error ? ids.finish(error) : ids.push(data.messages.id)));
  await subscribed(socket);

  const published = [];
  for (const [next, leave] of [
    [b, () => {}],
    [a, () => b.kill("SIGTERM")],
    [c, () => a.kill()],
  ]) {
    const link = await balancer.links.next();
    link.swallow();
    published.push(...(await c.http.publishAll(numbered(20))));
    await link.swallowed(published.at(-1));
    balancer.retarget(next.url);
    link.cut();
    await leave();
    published.push(...(await c.http.publishAll(numbered(20))));
    await ids.until((items) => items.at(-1) === published.at(-1));
  }

  expect([...new Set(ids.items)]).toEqual(published);
});

test("simultaneous pulls on different nodes are disjoint, and any node takes their acks", async () => {
  const nodes = await spawnNodes({}, [{}, {}, {}]);
  await putConsumer(nodes[0].http, { name: "c", topics: ["t"], ackTimeout: "1h" });
  const published = await nodes[1].http.publishAll(numbered(300));

  const received = [];
  const work = async (index) => {
    for (;;) {
      const pulled = await pull(nodes[index % 3].http, "c", "limit: 7");
      if (pulled.length === 0) return;
      received.push(...pulled.map(({ message }) => message.id));
      expect(await ack(nodes[(index + 1) % 3].http, pulled)).not.toContain(false);
    }
  };
  await Promise.all([0, 1, 2, 3, 4, 5].map(work));

  expect(received.sort()).toEqual(published);
  expect(await nodes[2].http.run('{ consumer(name: "c") { inFlight backlog } }')).toEqual({ inFlight: 0, backlog: 0 });
});

test("one idempotency key sent to two nodes at once stores one message", async () => {
  const sockets = (await spawnNodes({})).map((node) => node.connect());
  const ids = [];
  for (let key = 0; key < 25; key++) {
    const query = `mutation { publish(input: { topic: "t", idempotencyKey: "k${key}" }) { id duplicate message { id } } }`;
    const results = await Promise.all(sockets.map((socket) => socket.run(query)));
    const { id } = results[0];
    expect(results).toMatchObject([0, 1].map(() => ({ id, message: { id } })));
    expect(results.map(({ duplicate }) => duplicate).sort()).toEqual([false, true]);
    ids.push(id);
  }
  expect(idsOf(messagesOf(await history(sockets[0])))).toEqual(ids);
});

test("what one node has answered, another shows at once, with no notification or poll to help it", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const [a, b] = await spawnNodes({ ...database, ...NEVER_POLL }, [{}, { db: proxy.db }]);
  proxy.links.find((link) => link.turns.at(-1).includes("LISTEN")).silence();
  const socket = b.connect();
  const publish = () => a.http.publish({ topic: "t" });
  await putConsumer(a.http, { name: "c", topics: ["t"] });

  const reads = {
    pull: async () => (await pull(socket, "c")).at(-1).message.id,
    head: () => socket.run("{ head }"),
    message: async (id) => (await socket.run(`{ message(id: "${id}") { id } }`)).id,
    history: async () => (await history(socket)).messages.at(-1).id,
    position: async (id) => (await history(socket, { lastMessageId: id })).lastMessageId,
    subscription: async (id) => (await messages(socket, { lastMessageId: String(id - 1) }).next()).id,
  };
  for (const [name, read] of Object.entries(reads)) {
    const id = await publish();
    expect(await read(id), name).toBe(id);
  }

  await publish();
  const fromNow = messages(socket);
  const own = await socket.publish({ topic: "t" });
  expect(await fromNow.next()).toMatchObject({ id: own });
});

test("ackMessage has one winner across nodes, and reaches the recent messages that another node holds", async () => {
  const [a, b] = await spawnNodes(NEVER_POLL);
  const socket = b.connect();
  const live = messages(socket);
  await subscribed(socket);
  const head = await a.http.run("{ head }");
  const [elsewhere, contested, open] = await a.http.publishAll(numbered(3));
  await live.take(3);
  const ackOn = async (node, id) => (await node.http.run(`mutation { ackMessage(id: "${id}") { won } }`)).won;

  expect((await Promise.all([ackOn(a, contested), ackOn(b, contested)])).sort()).toEqual([false, true]);
  await ackOn(a, elsewhere);

  const query = `subscription { messages(topics: [">"], lastMessageId: "${head}", unackedOnly: true) { id } }`;
  expect(await socket.subscribe(query).next()).toEqual({ id: open });
});
