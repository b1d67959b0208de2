import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createClient } from "graphql-ws";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { startBroker } from "../support/broker.js";
import { toWebSocketUrl } from "../support/clients.js";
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
