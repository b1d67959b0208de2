import { expect, test } from "vitest";
import { caller, openBroker, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { history, messages, payloadsOf, subscribed } from "../../support/reading.js";

const DAY_MS = 24 * 3_600_000;
const BATCH =
  "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id duplicate message { payload } } }";
const keyed = (payload, rest = {}) => ({ topic: "t", idempotencyKey: "k", payload, ...rest });
const send = async (client, input) => (await client.run(BATCH, { inputs: [input] }))[0];

test("a repeat stores nothing, reaches no reader, and is answered with the first message", async () => {
  const socket = (await startBroker()).connect();
  const live = messages(socket);
  await subscribed(socket);
  const id = await socket.publish(keyed("first"));

  expect(await send(socket, keyed("again"))).toEqual({ id, duplicate: true, message: { payload: "first" } });

  await socket.publish({ topic: "t", payload: "marker" });
  expect(payloadsOf(await live.take(2))).toEqual(["first", "marker"]);
});

test("a repeat within a batch is a duplicate, and the messages around it are stored", async () => {
  const { http } = await startBroker();
  const results = await http.run(BATCH, { inputs: [keyed(1), keyed(2), { topic: "t", payload: 3 }, keyed(4)] });

  const stored = (await history(http)).messages;
  expect(payloadsOf(stored)).toEqual([1, 3]);
  const repeat = { id: stored[0].id, duplicate: true, message: { payload: 1 } };
  const third = { id: stored[1].id, duplicate: false, message: { payload: 3 } };
  expect(results).toEqual([{ ...repeat, duplicate: false }, repeat, third, repeat]);
});

test("of repeats that share a commit only the first is stored", async () => {
  const broker = await openBroker();
  const [first, ...repeats] = await Promise.all([1, 2, 3].map((payload) => broker.publish(caller(), keyed(payload))));
  expect(first).toMatchObject({ duplicate: false, message: { payloadText: "1" } });
  expect(repeats).toEqual([1, 2].map(() => ({ ...first, duplicate: true })));
});

test("a key belongs to one caller and one topic, and keys that differ at all are different", async () => {
  const broker = await openBroker();
  const calls = [
    ["ann", {}],
    ["bob", {}],
    [null, {}],
    [null, { topic: "u" }],
    ...["K", "k\0", "\ud800", "\ud801", "\ufffd"].map((idempotencyKey) => [null, { idempotencyKey }]),
  ];
  const sendAll = () => Promise.all(calls.map(([user, rest]) => broker.publish(caller(user), keyed(1, rest))));
  expect((await sendAll()).map(({ duplicate }) => duplicate)).toEqual(calls.map(() => false));
  expect((await sendAll()).map(({ duplicate }) => duplicate)).toEqual(calls.map(() => true));
});

test.each([
  ["before cleanup has run", () => {}],
  ["after cleanup has run", (broker) => broker.cleanup.run()],
])("a key holds for 24 hours and is then free, %s", async (_, cleanUp) => {
  const clock = new TestClock();
  const { http, broker } = await startBroker({ clock });
  const id = await http.publish(keyed(1));

  clock.step(DAY_MS - 1);
  await cleanUp(broker);
  expect(await send(http, keyed(2))).toMatchObject({ id, duplicate: true });

  clock.step(1);
  await cleanUp(broker);
  const fresh = await send(http, keyed(3));
  expect(fresh).toMatchObject({ duplicate: false, message: { payload: 3 } });
  expect(await send(http, keyed(4))).toEqual({ ...fresh, duplicate: true });
});

test("a key holds across a restart", async () => {
  const database = newDatabase();
  const before = await startBroker(database);
  const id = await before.http.publish(keyed(1));
  await before.stop();
  expect(await send((await startBroker(database)).http, keyed(2))).toMatchObject({ id, duplicate: true });
});

test("the repeat of an expired message has its id and no message", async () => {
  const clock = new TestClock();
  const { http } = await startBroker({ clock });
  const id = await http.publish(keyed(1, { ttl: "1s" }));
  clock.advance(1000);
  expect(await send(http, keyed(2))).toEqual({ id, duplicate: true, message: null });
});

test("the retry of a success succeeds, although its expectedLastId no longer holds", async () => {
  const { http } = await startBroker();
  const input = keyed(1, { expectedLastId: "0" });
  const id = await http.publish(input);
  await http.publish({ topic: "t" });
  expect(await send(http, input)).toMatchObject({ id, duplicate: true });
});
