import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createClient } from "graphql-ws";
import { SubscriptionClient } from "subscriptions-transport-ws";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { startBroker } from "../support/broker.js";
import { toWebSocketUrl } from "../support/clients.js";
import { eventually } from "../support/eventually.js";
import { Inbox } from "../support/inbox.js";
import { startProxy } from "../support/network/proxy.js";

/** The client that docs/guarantees.md makes, with some of its options replaced. */
function advisedClient(replaced) {
  const page = readFileSync(new URL("../../docs/guarantees.md", import.meta.url), "utf8");
  const [code] = /^let .*?createClient\(.*?^\}\);/ms.exec(page);
  const make = new Function("createClient", "WebSocket", `${code} return client;`);
  const client = make((options) => createClient({ ...options, ...replaced }), WebSocket);
  onTestFinished(() => client.terminate() ?? void Promise.resolve(client.dispose()).catch(() => {}));
  return client;
}

test("with the advised settings, what a socket brings after it was given up cannot overtake the resumed stream", async () => {
  const { url, http } = await startBroker();
  const proxy = await startProxy(url);
  const retries = new Inbox<() => void>();
  const client = advisedClient({
    url: toWebSocketUrl(proxy.url),
    retryWait: () => new Promise((resolve) => retries.push(resolve)),
  });
  const sockets = new Inbox<WebSocket>();
  client.on("connected", (socket) => sockets.push(socket));
  const ids = new Inbox<string>();
  client.subscribe(
    { query: 'subscription { messages(topics: ["orders"], lastMessageId: "0") { id } }' },
    { next: ({ data }) => ids.push(data.messages.id), error: (error) => ids.finish(error), complete() {} },
  );
  const publish = () => http.publish({ topic: "orders" });
  const first = await publish();
  await ids.next();
  const [slowLink, oldSocket] = [await proxy.links.next(), await sockets.next()];
  const publishOverSlowLink = async () => {
    const id = await publish();
    await slowLink.swallowed(id);
    slowLink.deliverLate();
    await once(oldSocket, "message");
    return id;
  };

  slowLink.swallow();
  client.terminate();
  const retry = await retries.next();
  // Between two sockets graphql-ws has no listener for the subscription, so this one reaches nobody.
  const second = await publishOverSlowLink();

  // The new socket is subscribed, and its results are held up.
  client.on("connected", () => proxy.links.items[1].swallow(["toClient"]));
  retry();
  await sockets.next();
  const third = await publishOverSlowLink();
  const newLink = await proxy.links.next();
  await newLink.swallowed(third);
  newLink.deliverLate();

  await ids.until((items) => items.includes(second) && items.includes(third));
  expect([...new Set(ids.items)]).toEqual([first, second, third]);
});

test.each([
  ["with", 1],
  ["without", 0],
])(
  "%s its advised line, subscriptions-transport-ws has %i subscriptions after a broken reconnect",
  async (how, count) => {
    const { url } = await startBroker();
    const proxy = await startProxy(url);
    const client = new SubscriptionClient(toWebSocketUrl(proxy.url), { reconnect: true }, WebSocket);
    onTestFinished(() => client.close());
    const page = readFileSync(new URL("../../docs/reference/clients.md", import.meta.url), "utf8");
    if (how === "with") new Function("client", /^client\.onDisconnected.*/m.exec(page)[0])(client);
    const request = (query: string) => {
      const results = new Inbox();
      client.request({ query }).subscribe({ next: ({ data }) => results.push(data) });
      return results;
    };
    const pages = request('subscription { pages(topics: ["news"], lastMessageId: "0", resumeKey: "k") { hasMore } }');
    await pages.next();

    const reconnects = new Inbox();
    const stopWatching = client.onReconnecting(() => {
      stopWatching();
      const link = proxy.links.items.at(-1);
      link.swallow(["toClient"]);
      link.swallowed("connection_ack").then(() => link.cut());
    });
    client.onReconnected(() => reconnects.push(true));
    proxy.cut();
    await reconnects.next();

    await eventually(async () => (await request('{ listeners(topic: "news") }').next()).listeners).toBe(count);
    if (count > 0) await pages.next();
  },
);
