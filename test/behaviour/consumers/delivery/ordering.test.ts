import { expect, test } from "vitest";
import { caller } from "../../../support/broker.js";
import { payloadsOf, range, startConsumer, storedRows } from "../../../support/features/consumers.js";

/** Pulls and acks until nothing comes, and gives the payloads of each pull. */
async function drain({ pull, ack }) {
  const pulls = [];
  for (let held = await pull(); held.length > 0; held = await pull()) {
    pulls.push(payloadsOf(held));
    await ack(held);
  }
  return pulls;
}

test("under KEY, a key keeps its order through a nack, an expiry and a release, while others go on", async () => {
  const api = await startConsumer({ ordering: "KEY", backoff: [1000] });
  const { clock, pull, nack, ack, release } = api;
  await api.publishKeyed("a1", "a2", "b1", "a3", "b2");
  const [a1, b1] = await pull();
  await nack(a1);
  await ack(b1);
  expect(await drain(api)).toEqual([["b2"]]);
  clock.advance(1000);
  expect(payloadsOf(await pull())).toEqual(["a1"]);
  clock.advance(30_000);
  await release(await pull());
  expect(await drain(api)).toEqual([["a1"], ["a2"], ["a3"]]);
});

test("under KEY, messages without a key go out side by side, and the empty key is a key", async () => {
  const api = await startConsumer({ ordering: "KEY" });
  await api.client.publishAll([null, null, "", ""].map((key, payload) => ({ topic: "jobs", key, payload })));
  expect(await drain(api)).toEqual([[0, 1, 2], [3]]);
});

test("100,000 messages behind a stuck key hold up no other key and become no rows", async () => {
  const { broker, publishKeyed, pull, ack } = await startConsumer({ ordering: "KEY" });
  await publishKeyed("a, stuck");
  const stuck = await pull();
  for (const thousand of range(0, 99)) {
    const inputs = range(1, 1000).map((n) => ({ topic: "jobs", key: "a", payload: thousand * 1000 + n }));
    await broker.publishBatch(caller(), inputs);
  }
  await publishKeyed("b1");
  expect(payloadsOf(await pull())).toEqual(["b1"]);
  expect(await storedRows(broker)).toBe(3);

  let held = stuck;
  for (const n of range(1, 5)) {
    await ack(held);
    held = await pull();
    expect(payloadsOf(held)).toEqual([n]);
    expect(await storedRows(broker)).toBe(3);
  }
});

test("a freed key passes over its messages on other topics, filtered out or expired", async () => {
  const api = await startConsumer({ ordering: "KEY", filter: { not: { path: "payload", eq: "filtered" } } });
  await api.publishKeyed("a1", "a2");
  const unwanted = [{ topic: "other" }, { topic: "jobs", payload: "filtered" }, { topic: "jobs", ttl: 10 }];
  await api.client.publishAll(range(1, 900).map((n) => ({ key: "a", ...unwanted[n % 3] })));
  await api.publishKeyed("a3");
  const first = await api.pull();
  api.clock.advance(10);
  await api.ack(first);
  expect(await drain(api)).toEqual([["a2"], ["a3"]]);
});

test("a dead letter frees its key, and once redriven waits only for that key", async () => {
  const api = await startConsumer({ ordering: "KEY" });
  await api.publishKeyed("a1", "a2", "a3");
  await api.nack(await api.pull(), { retry: false });
  const second = await api.pull();
  expect(payloadsOf(second)).toEqual(["a2"]);
  await api.redrive();
  expect(await api.pull()).toEqual([]);
  await api.ack(second);
  expect(await drain(api)).toEqual([["a1"], ["a3"]]);
});

test.each([
  ["nacked", ({ nack }, held) => nack(held, { delay: "1h" })],
  ["released", ({ release }, held) => release(held)],
  ["left to expire", ({ clock }) => clock.advance(30_000)],
])("a redriven message goes next when the later one that had its key is %s", async (_, letGo) => {
  const api = await startConsumer({ ordering: "KEY" });
  await api.publishKeyed("a1", "a2");
  await api.nack(await api.pull(), { retry: false });
  const second = await api.pull();
  await api.redrive();
  expect(await api.pull()).toEqual([]);
  await letGo(api, second);
  expect(payloadsOf(await api.pull())).toEqual(["a1"]);
});

test("at maxBlockedKeys a consumer pauses, and loses nothing", async () => {
  const api = await startConsumer({ ordering: "KEY" }, { maxBlockedKeys: 2 });
  await api.publishKeyed("a1", "b1", "c1", "a2", "b2", "c2", "d1");
  const held = await api.pull();
  expect(payloadsOf(held)).toEqual(["a1", "b1", "c1"]);
  expect(await api.pull()).toEqual([]);
  expect(await storedRows(api.broker)).toBe(5);
  await api.ack(held[0]);
  expect(await drain(api)).toEqual([["a2", "d1"]]);
  await api.ack(held);
  expect(await drain(api)).toEqual([["b2", "c2"]]);
});

test("under ALL, one worker has the work at a time, and a retry comes before anything newer", async () => {
  const api = await startConsumer({ ordering: "ALL", backoff: [1000] });
  await api.publish(1, 2, 3, 4);
  const [one, two, three] = await api.pull({ limit: 3 });
  await api.ack(one);
  await api.nack(two);
  expect(await api.pull()).toEqual([]);
  await api.release(three);
  expect(await api.pull()).toEqual([]);
  api.clock.advance(1000);
  expect(await drain(api)).toEqual([[2, 3, 4]]);
});

test.each([
  ["NONE", "KEY", [["a1", "b1"], ["a2", "b2"], ["a3"], ["a4"]]],
  ["NONE", "ALL", [["a1", "a2", "b1", "a3", "b2", "a4"]]],
  ["KEY", "NONE", [["a1", "b1"], ["a2", "b2"], ["a3"], ["a4"]]],
  ["ALL", "KEY", [["a1", "b1"], ["a2", "b2"], ["a3"], ["a4"]]],
])("a change from %s to %s with work outstanding loses and repeats nothing", async (from, to, pulls) => {
  const api = await startConsumer({ ordering: from });
  await api.publishKeyed("a1", "a2", "b1", "a3", "b2");
  const held = await api.pull();
  await api.put({ ordering: to });
  await api.publishKeyed("a4");
  await api.release(held);
  expect(await drain(api)).toEqual(pulls);
  expect(await storedRows(api.broker)).toBe(0);
});

test("after a change from KEY to ALL, what was blocked goes out in log order", async () => {
  const api = await startConsumer({ ordering: "KEY" });
  await api.publishKeyed("a1", "a2", "a3", "b1", "a4", "b2");
  const held = await api.pull();
  await api.put({ ordering: "ALL" });
  await api.publishKeyed("c1");
  await api.release(held);
  expect((await drain(api)).flat()).toEqual(["a1", "a2", "a3", "b1", "a4", "b2", "c1"]);
});

test.each([
  ["KEY", { ordering: "KEY" }],
  ["ALL", { ordering: "ALL" }],
  ["maxInFlight", { maxInFlight: 1 }],
])("a late extend takes its lease up again, unless that would break %s", async (_, input) => {
  const { clock, publishKeyed, pull, nack, extend, redrive, get } = await startConsumer(input);
  await publishKeyed("a1", "a2");
  await nack(await pull({ limit: 1 }), { retry: false });
  const late = await pull();
  clock.advance(30_000);
  expect(await extend(late)).toEqual([true]);
  expect(await pull()).toEqual([]);

  clock.advance(30_000);
  await redrive();
  expect(payloadsOf(await pull({ limit: 1 }))).toEqual(["a1"]);
  expect(await extend(late)).toEqual([false]);
  expect(await get()).toMatchObject({ inFlight: 1 });
});
