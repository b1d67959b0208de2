import { Client, subscriptionExchange } from "@urql/core";
import { describe, expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { Inbox } from "../../support/inbox.js";
import { startProxy } from "../../support/network/proxy.js";
import { untilListeners } from "../../support/transports/events.js";
import { standIn } from "../../support/transports/stand-in.js";
import { legacyClient } from "../../support/transports/transports.js";

const QUERY = 'subscription ($key: String) { messages(topics: ["t"], resumeKey: $key) { id } }';
const idsOf = (results) => results.items.map(({ id }) => id);
const arrivalOf = (results, id: string) => results.until((items) => items.at(-1)?.id === id);

/** Cuts the link three times, each time after a message has vanished on it. Gives all the ids published. */
async function publishThroughCuts({ http }, proxy, results, beforeCut = async () => {}) {
  const published = [];
  for (let round = 0; round < 3; round++) {
    const link = await proxy.links.next();
    published.push(await http.publish({ topic: "t" }));
    await arrivalOf(results, published.at(-1));
    await beforeCut();
    link.swallow();
    published.push(await http.publish({ topic: "t" }));
    await link.swallowed(published.at(-1));
    link.cut();
    published.push(await http.publish({ topic: "t" }));
    await arrivalOf(results, published.at(-1));
  }
  return published;
}

async function setUp() {
  const broker = await startBroker();
  return { broker, proxy: await startProxy(broker.url) };
}

describe.each([
  ["ferry", { ids: "same", pong: "echo" }, undefined],
  ["Flutter graphql and Apollo Kotlin 4", { ids: "same" }, undefined],
  ["Flutter graphql and Apollo Kotlin 4, on the older protocol", { ids: "same", isOlder: true }, undefined],
  ["Apollo Kotlin 5 and hasura/go-graphql-client", { ids: "new" }, "a key"],
  ["hasura/go-graphql-client and Strawberry Shake, on the older protocol", { ids: "new", isOlder: true }, "a key"],
  ["Apollo iOS and Apollo Router", { ids: "counted" }, "a key"],
])("a stand-in for %s", (_, manner, key) => {
  test("loses nothing through cuts, and is not sent again what it has confirmed", async () => {
    const { broker, proxy } = await setUp();
    const { results, settle } = standIn(proxy.url, manner, { query: QUERY, variables: { key } });
    await untilListeners(broker.http, 1);

    const published = await publishThroughCuts(broker, proxy, results, settle);
    expect(idsOf(results)).toEqual(published);
  });
});

test("urql loses nothing through cuts", async () => {
  const { broker, proxy } = await setUp();
  const { client } = webSocketClient(proxy.url, KEEP_RETRYING);
  const forwardSubscription = (request) => ({
    subscribe: (sink) => ({ unsubscribe: client.subscribe(request, sink) }),
  });
  const results = new Inbox();
  new Client({ url: proxy.url, exchanges: [subscriptionExchange({ forwardSubscription })] })
    .subscription(QUERY, {})
    .subscribe(({ data, error }) => (error ? results.finish(error) : results.push(data.messages)));
  await untilListeners(broker.http, 1);

  const published = await publishThroughCuts(broker, proxy, results);
  expect([...new Set(idsOf(results))]).toEqual(published);
});

test("subscriptions-transport-ws loses nothing through cuts, with a resumeKey", async () => {
  const { broker, proxy } = await setUp();
  const results = new Inbox();
  legacyClient(proxy.url, { reconnect: true })
    .request({ query: QUERY, variables: { key: "a key" } })
    .subscribe({ next: ({ data }) => results.push(data.messages), error: (error) => results.finish(error) });
  await untilListeners(broker.http, 1);

  const published = await publishThroughCuts(broker, proxy, results);
  expect([...new Set(idsOf(results))]).toEqual(published);
});
