import { expect, test } from "vitest";
import { caller, openBroker } from "../../../support/broker.js";

const payloads = (messages) => messages.map(({ payloadText }) => JSON.parse(payloadText));

async function publishSamples(broker) {
  await broker.publishBatch(caller("alice"), [
    { topic: "inbox", payload: "alice's" },
    { topic: "inbox", payload: "for bob", owner: "bob" },
    { topic: "inbox", payload: "public", public: true },
  ]);
  await broker.publish(caller(), { topic: "inbox", payload: "anonymous" });
}

async function history(broker, user, request = {}) {
  const defaults = { topics: ["inbox"], newestFirst: false, limit: 100, waitMs: 0 };
  return (await broker.history(caller(user), { ...defaults, ...request })).messages;
}

test("a message is its publisher's, unless it names an owner or is public", async () => {
  const broker = await openBroker();
  await publishSamples(broker);
  expect((await history(broker, "carol")).map(({ owner }) => owner)).toEqual(["alice", "bob", null, null]);
});

test.each([
  ["alice", ["alice's", "public", "anonymous"]],
  ["bob", ["for bob", "public", "anonymous"]],
  [null, ["public", "anonymous"]],
])("promiscuous: false gives %s their own messages and nobody's, by every route", async (user, expected) => {
  const broker = await openBroker();
  const selection = { topics: ["inbox"], promiscuous: false };
  const { tail } = await broker.subscribe(caller(user), selection);
  await broker.consumers.put(caller(user), { name: "mine", ...selection });
  await publishSamples(broker);

  expect(payloads((await tail.read({ limit: 100, maxBytes: 100_000 })).messages)).toEqual(expected);
  tail.close();
  expect(payloads(await history(broker, user, selection))).toEqual(expected);
  // A consumer stays its creator's, whoever changes it or pulls from it.
  await broker.consumers.put(caller("carol"), { name: "mine", maxAttempts: 3 });
  const pull = { consumer: "mine", limit: 10, waitMs: 0, ack: [], autoAck: false };
  const { deliveries } = await broker.deliveries.pull(caller("carol"), pull);
  expect(payloads(deliveries.map(({ message }) => message))).toEqual(expected);
});

test("a filter can test the owner", async () => {
  const broker = await openBroker();
  await publishSamples(broker);
  const matching = async (test) => payloads(await history(broker, null, { filter: { path: "owner", ...test } }));
  expect(await matching({ eq: "bob" })).toEqual(["for bob"]);
  expect(await matching({ exists: false })).toEqual(["public", "anonymous"]);
});

test.each([
  ["an owner together with public", { owner: "bob", public: true }],
  ["an empty owner", { owner: "" }],
])("%s is refused, and nothing is stored", async (_, input) => {
  const broker = await openBroker();
  await expect(broker.publish(caller(), { topic: "inbox", ...input })).rejects.toMatchObject({
    code: "BAD_USER_INPUT",
  });
  expect(await history(broker, null)).toEqual([]);
});
