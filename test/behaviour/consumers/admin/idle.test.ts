import { expect, test } from "vitest";
import { consumerApi, range, startConsumer, watchCommands } from "../../../support/features/consumers.js";

async function startIdle(input = {}) {
  const api = await startConsumer({ deleteWhenIdle: "10s", ...input });
  const existsAfter = async (ms) => {
    api.clock.advance(ms);
    await api.broker.cleanup.run();
    return (await api.get()) !== null;
  };
  return { ...api, existsAfter };
}

test("a consumer goes once it is unused for deleteWhenIdle, counted from its last pull", async () => {
  const { pull, existsAfter } = await startIdle();
  expect(await existsAfter(9999)).toBe(true);
  await pull();
  expect([await existsAfter(9999), await existsAfter(1)]).toEqual([true, false]);
});

test("a running lease keeps a consumer", async () => {
  const { publish, pull, existsAfter } = await startIdle({ ackTimeout: "1m" });
  await publish(1);
  await pull();
  expect([await existsAfter(59_999), await existsAfter(10_001)]).toEqual([true, false]);
});

test("a waiting worker keeps a consumer, whose idle time starts when the worker leaves", async () => {
  const { broker, subscribe, get, existsAfter } = await startIdle();
  const { looks } = watchCommands(broker);
  const inbox = subscribe();
  await looks.next();
  expect([await existsAfter(60_000), await existsAfter(1000)]).toEqual([true, true]);
  inbox.stop();
  await get();
  expect([await existsAfter(9999), await existsAfter(1)]).toEqual([true, false]);
});

test("one cleanup deletes hundreds of idle consumers, and none without the setting", async () => {
  const { client, existsAfter } = await startIdle({ deleteWhenIdle: null });
  await Promise.all(
    range(1, 250).map((n) => consumerApi(client, `tab.${n}`).put({ topics: ["jobs"], deleteWhenIdle: "1s" })),
  );
  await existsAfter(1000);
  expect(await client.run("{ consumers { name } }")).toEqual([{ name: "workers" }]);
});
