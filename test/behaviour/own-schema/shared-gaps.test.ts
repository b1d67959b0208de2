// A subscriber that has read the log can be ahead of the subscription that it shares, which is then told of its gap.
import { expect, onTestFinished, test } from "vitest";
import { Client } from "../../../src/client/index.js";
import { SocketTransport } from "../../../src/client/socket/socket-transport.js";
import { setUp } from "../../client/support.js";
import { eventually } from "../../support/eventually.js";
import { Inbox } from "../../support/inbox.js";

/** A client whose subscriptions on the broker can be kept from starting, while its queries go through. */
function clientWithGate(url: string) {
  const socket = new SocketTransport({ url, maxRetryWaitMs: 20 });
  const held = new Inbox();
  let isOpen = true;
  const client = new Client({
    close: () => socket.close(),
    send(operation, sink) {
      let cancel = () => {};
      const send = () => {
        cancel = socket.send(operation, sink);
      };
      if (isOpen || !operation.query.startsWith("subscription")) send();
      else held.push(send);
      return () => cancel();
    },
  });
  onTestFinished(() => client.close());
  return {
    client,
    async close(cutLink) {
      isOpen = false;
      cutLink();
      await held.next();
    },
    open() {
      isOpen = true;
      for (const send of held.items) send();
    },
  };
}

test.each([
  ["is read by another already", ["a", "b"]],
  ["is new to the shared subscription", ["b"]],
])("a subscriber hears of a gap beyond the shared subscription's page, on a topic that %s", async (_, topics) => {
  const { direct, proxy } = await setUp({ maxPageMessages: 2 });
  const gate = clientWithGate(proxy.url);
  const engine = gate.client.createPubSubEngine();
  const lastMessageId = await direct.head();
  const follow = (names) => {
    const events = new Inbox();
    const onGap = () => events.push("gap");
    (async () => {
      for await (const payload of engine.asyncIterableIterator(names, { lastMessageId, onGap })) events.push(payload);
    })();
    return events;
  };
  follow(topics);
  await eventually(() => direct.listeners("b")).toBe(1);
  await gate.close(proxy.cut);

  await direct.publishBatch([1, 2].map((payload) => ({ topic: "b", payload })));
  const ahead = follow(["a", "b"]);
  expect(await ahead.take(2)).toEqual([1, 2]);
  await direct.publish({ topic: "a", payload: "lost" });
  await direct.deleteTopic("a");
  await direct.publish({ topic: "b", payload: 3 });
  gate.open();

  expect(await ahead.until((events) => events.includes(3))).toEqual([1, 2, "gap", 3]);
});
