// How long the answers to publishes are kept, and what it costs a client to confirm them.
import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase, runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { countAnswers, openPublisher, PUBLISH, publishAlone } from "../../support/features/repeats.js";
import { NO_TIMED_CLEANUP } from "../../support/features/retention.js";

const HOUR = 3_600_000;

async function setUp(options = {}) {
  const [database, clock] = [newDatabase(), new TestClock()];
  const started = await startBroker({ ...database, clock, ...NO_TIMED_CLEANUP, ...options });
  return { ...started, database, clock, publisher: await openPublisher(started.url) };
}

test("a pong frees the answers that went before its ping, and no others", async () => {
  const { url, database, clock, publisher } = await setUp();
  await publisher.publishEach(1);
  await publisher.confirm();
  const [[confirmed, confirmedMessage]] = await publisher.publishEach(3);
  clock.advance(1000);
  await publisher.pings.until((pings) => pings.length === 2);
  const [[unconfirmed, unconfirmedMessage]] = await publisher.publishEach(1);
  await publisher.confirm();
  expect(await countAnswers(database)).toBe(5);
  clock.advance(1000);

  expect(await publishAlone(url, unconfirmed)).toBe(unconfirmedMessage);
  // The connection's first answer stays too.
  expect(await countAnswers(database)).toBe(2);
  if (database.dbSchema) expect(await runSql(database, "SELECT FROM unconfirmed_keys")).toHaveLength(2);
  expect(await publishAlone(url, confirmed)).not.toBe(confirmedMessage);
});

test("a pong does not free an answer that is stored and not yet sent", async () => {
  const { url, http, clock, publisher } = await setUp();
  await http.run('mutation { putConsumer(input: { name: "c", topics: ["jobs"] }) { name } }');
  await publisher.publishEach(1);
  await publisher.confirm();
  const [id, slow] = [
    randomUUID(),
    'mutation { publish(input: { topic: "t" }) { id } pull(consumer: "c", wait: "20s") { deliveries { receipt } } }',
  ];
  publisher.start(id, slow);
  const [[, next]] = await publisher.publishEach(1);
  clock.advance(1000);
  await publisher.confirm();
  clock.advance(1000);
  await http.publishAll([{ topic: "jobs" }]);
  await publisher.frames.take(2);
  await http.publishAll([{ topic: "jobs" }]);

  const { data } = await (await openPublisher(url)).request(id, slow);
  expect(data.publish.id).toBe(String(Number(next) - 1));
});

test("a client that publishes one at a time gets a ping at first, and then one a second", async () => {
  const { clock, publisher } = await setUp();
  await publisher.publishEach(1);
  await publisher.confirm();
  await publisher.publishEach(20);
  await publisher.roundTrip();
  expect(publisher.pings.items).toHaveLength(1);
  clock.advance(1000);
  await publisher.confirm();
  clock.advance(5000);
  await publisher.roundTrip();
  expect(publisher.pings.items).toHaveLength(2);
});

test("a busy stock client leaves few answers behind, though no time passes", async () => {
  const { connect, database } = await setUp();
  const client = connect();
  for (let round = 0; round < 50; round++)
    await Promise.all(Array.from({ length: 100 }, () => client.publish({ topic: "t" })));
  await eventually(() => countAnswers(database)).toBeLessThan(2000);
});

test("an answer is kept for the resume window, across a restart", async () => {
  const { database, clock, publisher, stop } = await setUp();
  const [[id, messageId]] = await publisher.publishEach(1);
  await stop();
  const { url, broker } = await startBroker({ ...database, clock, ...NO_TIMED_CLEANUP, resumeWindow: HOUR });
  clock.advance(HOUR - 1);
  await broker.cleanup.run();
  expect(await publishAlone(url, id)).toBe(messageId);

  clock.advance(1);
  await broker.cleanup.run();
  expect(await countAnswers(database)).toBe(0);
  expect(await publishAlone(url, id)).not.toBe(messageId);
});

test("a client that never confirms loses its own oldest answers, and nobody else's", async () => {
  const { url, broker, database, clock, publisher } = await setUp({ maxUnconfirmedPublishes: 40 });
  const other = randomUUID();
  const otherMessage = await publishAlone(url, other);
  const sent = await publisher.publishEach(60);
  clock.advance(1000);
  await broker.cleanup.run();

  expect(await countAnswers(database)).toBe(11);
  expect(await publishAlone(url, other)).toBe(otherMessage);
  expect(await publishAlone(url, sent[50][0])).toBe(sent[50][1]);
  expect(await publishAlone(url, sent[49][0])).not.toBe(sent[49][1]);
});

test("beyond --max-unconfirmed-publishes, the oldest answers go", async () => {
  const { url, broker, database } = await setUp({ maxUnconfirmedPublishes: 4 });
  const sent = [];
  while (sent.length < 6) sent.push(...(await (await openPublisher(url)).publishEach(1)));
  await broker.cleanup.run();

  expect(await countAnswers(database)).toBe(4);
  expect(await publishAlone(url, sent[2][0])).toBe(sent[2][1]);
  expect(await publishAlone(url, sent[1][0])).not.toBe(sent[1][1]);
});

test("repeats that wait in the queue while the first pong overtakes them are kept too", async () => {
  const { database, clock, publisher } = await setUp();
  publisher.socket.on("message", (data) => {
    const { type, payload } = JSON.parse(String(data));
    if (type === "ping") publisher.send({ type: "pong", payload });
  });
  for (let count = 0; count < 1500; count++) publisher.start(randomUUID(), PUBLISH, { input: { topic: "t" } });
  await publisher.frames.take(3000);
  for (let round = 0; round < 3; round++) {
    clock.advance(1000);
    await publisher.roundTrip();
  }
  await publisher.publish("1");
  expect(await countAnswers(database)).toBe(1500);
});
