import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { caller } from "../../support/broker.js";
import { newDatabase } from "../../support/database.js";
import { payloadsOf, range, startConsumer } from "../../support/features/consumers.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const ACK = "mutation ($id: ID!) { ackMessage(id: $id) { won message { ackedAt ackedBy } } }";

test("exactly one of many racers wins", async () => {
  const { http, connect, publish } = await startConsumer();
  const racers = [http, http, connect(), connect(), connect()];
  const ids = await publish(...range(1, 20));
  const races = await Promise.all(ids.map((id) => Promise.all(racers.map(({ run }) => run(ACK, { id })))));
  expect(races.map((acks) => acks.filter(({ won }) => won).length)).toEqual(Array(20).fill(1));
});

test("the winning operation still wins when it is sent again, even after a restart", async () => {
  const database = newDatabase();
  const first = await startConsumer({}, database);
  const [id, other] = await first.publish(1, 2);
  const wins = async ({ url }, operationId, messageId = id) => {
    const raw = await rawSocket(url);
    raw.start(operationId, ACK, { id: messageId });
    const { won } = await raw.nextValue();
    raw.socket.terminate();
    return won;
  };
  const winner = randomUUID();
  expect([await wins(first, winner), await wins(first, randomUUID())]).toEqual([true, false]);
  // Ids such as "1" recur across clients, so they cannot mark a repeat.
  expect([await wins(first, "1", other), await wins(first, "1", other)]).toEqual([true, false]);
  await first.stop();
  expect(await wins(await startConsumer({}, database), winner)).toBe(true);
});

test("ackedAt and ackedBy are the winner's, and another user cannot borrow its operation id", async () => {
  const { broker, client, clock, publish, timeIn } = await startConsumer();
  const [id] = await publish(1);
  clock.advance(500);
  const message = { ackedAt: timeIn(0), ackedBy: "alice" };
  expect(await broker.ackMessage(caller("alice"), id, "call")).toMatchObject({ won: true });
  clock.advance(500);
  expect(await broker.ackMessage(caller("bob"), id, "call")).toMatchObject({ won: false });
  expect(await client.run(ACK, { id })).toEqual({ won: false, message });
  expect(await client.run(`{ message(id: ${id}) { ackedAt ackedBy } }`)).toEqual(message);
});

test.each([
  ["the window of recent messages", true],
  ["the store", false],
])("readers served from %s see the ack, and unackedOnly ones skip the message", async (_, isWatched) => {
  const { client, publish, timeIn } = await startConsumer();
  const head = await client.run("{ head }");
  const read = (args = "") =>
    client.subscribe(
      `subscription { messages(topics: ["jobs"], lastMessageId: "${head}" ${args}) { payload ackedAt } }`,
    );
  const live = isWatched ? read() : undefined;
  await client.run("{ head }");
  const [id] = await publish(1, 2);
  await live?.take(2);
  await client.run(ACK, { id });
  expect(await read().take(2)).toEqual([
    { payload: 1, ackedAt: timeIn(0) },
    { payload: 2, ackedAt: null },
  ]);
  expect(await read("unackedOnly: true").next()).toMatchObject({ payload: 2 });
  const { messages } = await client.run('{ history(topics: ["jobs"], unackedOnly: true) { messages { payload } } }');
  expect(messages).toEqual([{ payload: 2 }]);
});

test("ackMessage and a consumer's acks are separate", async () => {
  const { client, publish, pull, ack, get } = await startConsumer();
  const [first, second] = await publish(1, 2);
  await client.run(ACK, { id: first });
  const held = await pull();
  expect(payloadsOf(held)).toEqual([1, 2]);
  await ack(held[1]);
  expect(await client.run(ACK, { id: second })).toMatchObject({ won: true });
  expect(await get()).toMatchObject({ inFlight: 1 });
});

test("an unackedOnly consumer skips handled messages, new or due for a retry", async () => {
  const { client, publish, pull, release } = await startConsumer({ unackedOnly: true });
  const ids = await publish(1, 2, 3);
  await release(await pull({ limit: 1 }));
  for (const id of ids.slice(0, 2)) await client.run(ACK, { id });
  expect(payloadsOf(await pull())).toEqual([3]);
});

test("a message whose ttl has passed cannot be won", async () => {
  const { client, clock } = await startConsumer();
  const id = await client.publish({ topic: "jobs", ttl: 10 });
  clock.advance(10);
  await expect(client.run(ACK, { id })).rejects.toMatchObject({ code: "NOT_FOUND" });
});
