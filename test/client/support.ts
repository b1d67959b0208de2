import { onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.js";
import { startBroker } from "../support/broker.js";
import { Inbox } from "../support/inbox.js";
import { startProxy } from "../support/network/proxy.js";

export function connect(url: string, options = {}) {
  const client = createClient({ url, maxRetryWaitMs: 20, ...options });
  onTestFinished(() => client.close());
  return client;
}

/** A broker, a `client` that reaches it through a proxy, and a `direct` one that does not. */
export async function setUp(settings = {}, options = {}) {
  const server = await startBroker(settings);
  const proxy = await startProxy(server.url);
  return { ...server, proxy, client: connect(proxy.url, options), direct: connect(server.url) };
}

/** Runs a loop over `iterable`, into an inbox. */
export function collect(iterable, pick = (item) => item.payload) {
  const inbox = new Inbox();
  (async () => {
    for await (const item of iterable) inbox.push(pick(item));
  })().then(
    () => inbox.finish(),
    (error) => inbox.finish(error),
  );
  return inbox;
}

export function statesOf({ connection }) {
  const states = new Inbox();
  connection.subscribe((state) => states.push(state));
  return states;
}

/** Makes the answer to `call` vanish, and then cuts the link. The client must be connected. */
export async function loseAnswer(proxy, text: string, call) {
  const link = proxy.links.items.at(-1);
  link.swallow(["toClient"]);
  const outcome = call();
  outcome.catch(() => {});
  await link.swallowed(text);
  link.cut();
  return outcome;
}

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);
export const inputs = (payloads, topic = "t") => payloads.map((payload) => ({ topic, payload }));
