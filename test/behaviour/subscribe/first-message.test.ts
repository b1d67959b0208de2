import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { spawnBroker } from "../../support/process.js";

test.each([
  ["in this process", startBroker],
  ["as a command", spawnBroker],
])("a subscriber gets what was stored and then what is published, with the broker %s", async (_, start) => {
  const { http, connect } = await start();
  const first = await http.publish({ topic: "orders.created", payload: { total: 42 } });

  const inbox = connect().subscribe(
    'subscription { messages(topics: ["orders.>"], lastMessageId: "0") { id payload } }',
  );
  expect(await inbox.next()).toEqual({ id: first, payload: { total: 42 } });

  const second = await http.publish({ topic: "orders.paid" });
  expect(await inbox.next()).toEqual({ id: second, payload: null });
});
