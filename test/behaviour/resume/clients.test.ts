import { ApolloClient, gql, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { describe, expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { Inbox } from "../../support/inbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { spawnBroker } from "../../support/process.js";

const QUERY = 'subscription ($from: ID) { messages(topics: ["orders"], lastMessageId: $from) { id } }';

/** Each subscribes through a graphql-ws client, and hands on the ids that reach the application. */
const CLIENTS = {
  "graphql-ws": (client, variables, ids) =>
    client.subscribe(
      { query: QUERY, variables },
      {
        next: ({ data }) => ids.push(data.messages.id),
        error: (error) => ids.finish(error),
        complete: () => ids.finish(),
      },
    ),
  "Apollo Client": (client, variables, ids) =>
    new ApolloClient({ link: new GraphQLWsLink(client), cache: new InMemoryCache() })
      .subscribe({ query: gql(QUERY), variables, fetchPolicy: "no-cache" })
      .subscribe({
        next: ({ data, error }) => (error ? ids.finish(error) : ids.push(data.messages.id)),
        complete: () => ids.finish(),
      }),
};

const orders = (count: number, size = 10) =>
  Array.from({ length: count }, () => ({ topic: "orders", payload: "x".repeat(size) }));
const arrivalOf = (ids, id: string) => ids.until((items) => items.at(-1) === id);

/** After a reconnect the stream may go back and repeat itself, but it never skips or swaps a message. */
function expectNothingLost(received: string[], published: string[]) {
  expect([...new Set(received)]).toEqual(published);
  const indexOf = new Map(published.map((id, index) => [id, index]));
  expect(received.filter((id, at) => at > 0 && indexOf.get(id) > indexOf.get(received[at - 1]) + 1)).toEqual([]);
}

describe.each(Object.entries(CLIENTS))("stock %s", (_, subscribe) => {
  /** Resolves once the subscription has started. */
  async function listen(url: string, variables = {}, on = {}) {
    const ids = new Inbox<string>();
    const socket = webSocketClient(url, { ...KEEP_RETRYING, on });
    subscribe(socket.client, variables, ids);
    // Operations on a socket start in order, so this commit comes behind the one that stores the start.
    const roundTrip = () => socket.publish({ topic: "elsewhere" });
    await roundTrip();
    await roundTrip();
    return { ids, roundTrip };
  }

  test.each([
    ["what the broker sends", ["toClient"]],
    ["both directions", ["toClient", "toServer"]],
  ])("loses nothing over a link that again and again swallows %s and is cut", async (_, directions) => {
    const { url, http } = await startBroker();
    const proxy = await startProxy(url);
    const { ids } = await listen(proxy.url);
    const published = [];
    for (let round = 0; round < 6; round++) {
      published.push(...(await http.publishAll(orders(20))));
      await arrivalOf(ids, published.at(-1));
      const link = await proxy.links.next();
      link.swallow(directions);
      published.push(...(await http.publishAll(orders(20))));
      await link.swallowed(published.at(-1));
      link.cut();
    }
    await arrivalOf(ids, published.at(-1));
    expectNothingLost(ids.items, published);
  });

  test("gets again what it could not confirm, and nothing from before that", async () => {
    const { url, http } = await startBroker();
    const proxy = await startProxy(url);
    const { ids, roundTrip } = await listen(proxy.url);
    const confirmed = await http.publish({ topic: "orders" });
    await arrivalOf(ids, confirmed);
    await roundTrip();
    await roundTrip();

    const link = await proxy.links.next();
    link.swallow(["toServer"]);
    const unconfirmed = await http.publish({ topic: "orders" });
    await arrivalOf(ids, unconfirmed);
    link.cut();

    const last = await http.publish({ topic: "orders" });
    expect(await arrivalOf(ids, last)).toEqual([confirmed, unconfirmed, unconfirmed, last]);
  });

  test("loses nothing when it is cut off before its first message", async () => {
    const { url, http } = await startBroker();
    await http.publish({ topic: "orders", payload: "before it subscribed" });
    const proxy = await startProxy(url);
    const { ids } = await listen(proxy.url);

    const link = await proxy.links.next();
    link.swallow();
    const published = await http.publishAll(orders(3));
    await link.swallowed(published.at(-1));
    link.cut();

    expect(await arrivalOf(ids, published.at(-1))).toEqual(published);
  });

  test("loses nothing when it returns while its old socket still looks alive", async () => {
    const { url, http } = await startBroker();
    const proxy = await startProxy(url);
    const { ids } = await listen(proxy.url);
    const published = [];
    let older: { cut(): void } | undefined;
    for (let round = 0; round < 3; round++) {
      const link = await proxy.links.next();
      // The broker learns of the last round's dead socket only now, while a newer one is in use.
      older?.cut();
      link.swallow();
      published.push(...(await http.publishAll(orders(10))));
      await link.swallowed(published.at(-1));
      link.halfOpen();
      await arrivalOf(ids, published.at(-1));
      older = link;
    }
    expectNothingLost(ids.items, published);
  });

  test("loses nothing when it is cut off during a replay that then turns live", async () => {
    const { url, http } = await startBroker();
    const published = await http.publishAll(orders(3000, 2000));
    const proxy = await startProxy(url);
    const ids = new Inbox<string>();
    const { client } = webSocketClient(proxy.url, KEEP_RETRYING);
    const cutAt = new Set([300, 1500, 2900].map((index) => published[index]));
    const cuttingSink = {
      finish: (error) => ids.finish(error),
      push(id) {
        ids.push(id);
        if (cutAt.delete(id)) proxy.cut();
      },
    };
    subscribe(client, { from: "0" }, cuttingSink);

    for (let count = 0; count < 30; count++) published.push(...(await http.publishAll(orders(5))));
    await ids.until(() => cutAt.size === 0 && proxy.links.items.length > 1);
    published.push(await http.publish({ topic: "orders" }));
    await arrivalOf(ids, published.at(-1));
    expectNothingLost(ids.items, published);
  });

  test("loses nothing when the broker is killed, before its first message or later", async () => {
    let broker = await spawnBroker();
    const proxy = await startProxy(broker.url);
    const { ids } = await listen(proxy.url);
    const published = [];
    for (let round = 0; round < 2; round++) {
      proxy.links.items.at(-1).swallow();
      published.push(...(await broker.http.publishAll(orders(50))));
      await broker.kill("SIGKILL");
      broker = await broker.respawn();
      published.push(...(await broker.http.publishAll(orders(50))));
      await arrivalOf(ids, published.at(-1));
    }
    expectNothingLost(ids.items, published);
  });

  test("gets each message exactly once when the broker is stopped in mid-stream", async () => {
    const first = await spawnBroker();
    const closeCodes = new Inbox();
    const { ids } = await listen(first.url, {}, { closed: ({ code }) => closeCodes.push(code) });
    const publisher = first.connect(KEEP_RETRYING);
    const publishing = Promise.all(
      orders(2000).map((order, index) => publisher.publish({ ...order, idempotencyKey: `order ${index}` })),
    );

    await ids.next();
    expect(await first.kill("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
    expect(await closeCodes.next()).toBe(1001);
    const second = await first.respawn();

    const published = [...(await publishing).sort(), await second.http.publish({ topic: "orders" })];
    expect(await arrivalOf(ids, published.at(-1))).toEqual(published);
  });
});
