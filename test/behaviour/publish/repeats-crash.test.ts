import { expect, test } from "vitest";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { storedIds } from "../../support/features/repeats.js";
import { startProxy } from "../../support/network/proxy.js";
import { spawnBroker } from "../../support/process.js";

test("publishes whose answers were lost with a killed broker are each stored once", async () => {
  const broker = await spawnBroker();
  const proxy = await startProxy(broker.url);
  const client = webSocketClient(proxy.url, KEEP_RETRYING);
  const answered = await client.publish({ topic: "t" });
  const link = await proxy.links.next();
  link.swallow(["toClient"]);
  const unanswered = Array.from({ length: 500 }, (_, payload) => client.publish({ topic: "t", payload }));
  await link.swallowed('"complete"');
  await broker.kill();
  const { http } = await broker.respawn();

  expect([answered, ...(await Promise.all(unanswered))]).toEqual(await storedIds(http));
});
