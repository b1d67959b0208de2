import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { startGuarded } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const PUBLISH = 'mutation ($payload: JSON) { publish(input: { topic: "t", payload: $payload }) { id } }';
const SUBSCRIPTIONS = {
  messages: 'subscription { messages(topics: ["t"]) { payload } }',
  pages: 'subscription { pages(topics: ["t"]) { messages { payload } } }',
  deliveries: 'subscription { deliveries(consumer: "c", topics: ["t"]) { message { payload } } }',
};
const GRANTS = { admin: { admin: true }, user: { publish: ["t"], subscribe: ["t"], consume: ["c"] } };

const cases = Object.keys(SUBSCRIPTIONS).flatMap((field) => Object.keys(GRANTS).map((who) => [field, who]));

test.each(cases)("%s from now gets a publish that comes right behind it in one packet, as %s", async (field, who) => {
  const { url, as } = await startGuarded();
  const { token, run } = await as("ann", GRANTS[who]);
  const client = await rawSocket(url, { init: false });
  client.send({ type: "connection_init", payload: { authorization: token } });
  await client.frames.next();

  const id = randomUUID();
  client.socket._socket.cork();
  client.start(id, SUBSCRIPTIONS[field]);
  client.start("publish", PUBLISH, { payload: "first" });
  client.socket._socket.uncork();
  const payloadsIn = (frames) =>
    frames.flatMap((frame) => (frame.id === id && JSON.stringify(frame).match(/first|later/g)) || []);
  await client.frames.until((frames) => frames.some(({ type }) => type === "complete"));
  // So that a subscription which missed the first has something else to show.
  while (payloadsIn(client.frames.items).length === 0) await run(PUBLISH, { payload: "later" });

  expect(payloadsIn(client.frames.items)[0]).toBe("first");
});
