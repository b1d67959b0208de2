import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { TestClock } from "../../support/clock.js";
import { newFile, newSchema, runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { consumerApi, range } from "../../support/features/consumers.js";
import { DAY, startRetention } from "../../support/features/retention.js";
import { lockWaiters } from "../../support/postgres/cluster.js";
import { COMMIT, startPostgresProxy } from "../../support/postgres/proxy.js";
import { spawnCommand } from "../../support/process.js";
import {
  failure,
  history,
  idsOf,
  messages,
  messagesOf,
  numbered,
  pages,
  payloadsOf,
  subscribed,
} from "../../support/reading.js";

/** Nodes on one schema and one clock. */
async function startNodes(count: number, policy?) {
  const database = newSchema();
  const settings = { ...database, clock: new TestClock() };
  const nodes = [await startRetention(policy, settings)];
  while (nodes.length < count) nodes.push(await startRetention(undefined, settings));
  return { database, nodes };
}

test("cleanup on every node at once, among publishes, removes what is due and keeps the counts true", async () => {
  const { database, nodes } = await startNodes(3, { pattern: "keyed", compact: true });
  const [a, b] = nodes;
  await a.consumer({ topics: ["t.0"] });
  await a.client.publishAll(numbered(1500, (n) => `t.${n % 50}`));
  await a.client.publishAll(numbered(500).map(({ payload }) => ({ topic: "keyed", key: `${payload % 5}`, payload })));
  await a.client.publishAll(numbered(300).map(() => ({ topic: "brief", ttl: "1s" })));
  a.clock.advance(DAY);

  await Promise.all([
    ...nodes.map(({ broker }) => broker.cleanup.run()),
    ...range(1, 20).map((n) => b.client.publish({ topic: `t.${n}` })),
  ]);

  expect(await b.kept()).toHaveLength(30 + 5 + 20);
  const miscounted = `SELECT name FROM topics WHERE (message_count, bytes) <>
    (SELECT count(*), coalesce(sum(bytes), 0)::bigint FROM messages WHERE topic = name)`;
  expect(await runSql(database, miscounted)).toEqual([]);
});

test("a policy that is put on one node holds at once on another", async () => {
  const [a, b] = (await startNodes(2, { maxMessages: 5 })).nodes;
  await b.publish(1);
  await a.putPolicy({ pattern: "t", maxMessages: 1, whenFull: "REJECT_NEW" });
  await expect(b.publish(2)).rejects.toMatchObject(failure("LIMIT_EXCEEDED", /maxMessages/));
});

test("deletions on one node reach the messages that another has in memory", async () => {
  const [a, b] = (await startNodes(2)).nodes;
  const watcher = messages(b.client);
  await subscribed(b.client);
  const [, second, third] = await a.publish(1, 2, 3);
  await watcher.take(3);

  await a.deleteMessage(second);
  expect(await history(b.client, { lastMessageId: b.start })).toMatchObject({
    gap: null,
    messages: [{ payload: 1 }, { payload: 3 }],
  });
  await a.deleteTopic();
  expect(await history(b.client, { lastMessageId: b.start })).toMatchObject({
    gap: { throughId: third, reason: "DELETED" },
    messages: [],
  });
});

test("under a cap that other nodes apply, readers and workers get each message or a gap that covers it", async () => {
  const [a, b, c] = (await startNodes(3, { maxMessages: 2 })).nodes;
  const readers = [["t"], [">"]].map((topics) => pages(c.client, { topics }));
  const quiet = pages(c.client, { topics: ["quiet"] });
  const deliveries = (await c.consumer()).subscribe({ autoAck: true });
  await Promise.all([...readers, quiet].map((reader) => reader.next()));

  const ids = [];
  const publishFrom = async (node) => {
    for (const n of range(1, 60)) ids.push(...(await node.publish(...range(0, n % 5))));
  };
  await Promise.all([a, b, c].map(publishFrom));
  const [last] = await a.publish("last");

  const expectCovered = (got, told) => {
    const gaps = told.flatMap(({ gap }) => gap ?? []);
    expect(got).toEqual([...new Set(got)].sort());
    const isCovered = (id) => gaps.some(({ afterId, throughId }) => +id > +afterId && +id <= +throughId);
    expect(ids.filter((id) => !got.includes(id) && !isCovered(id))).toEqual([]);
  };
  for (const reader of readers) {
    const got = await reader.until((items) => idsOf(messagesOf(items)).includes(last));
    expectCovered(idsOf(messagesOf(got)), got);
  }
  const got = await deliveries.until((items) => items.at(-1)?.message.id === last);
  expectCovered(idsOf(got.map(({ message }) => message)), got);
  await a.client.publish({ topic: "quiet", payload: "marker" });
  expect(await quiet.next()).toMatchObject({ gap: null, messages: [{ payload: "marker" }] });
});

test("a copy carries policies, gaps and closed topics, and cleanup goes on from it", async () => {
  const [file, database] = [newFile(), newSchema()];
  const clock = new TestClock(Date.now());
  const old = await startRetention({ maxMessages: 2 }, { ...file, clock });
  await old.putPolicy({ pattern: "done", deleteAfterClose: "1h" });
  await old.client.publish({ topic: "done", payload: "end", close: true });
  await old.publish(1, 2, 3);
  const { lastMessageId } = await history(old.client, { limit: 1 });
  const contents = async ({ client, policies, topic }) => [
    await policies(),
    await topic(),
    await topic("done"),
    await history(client, { lastMessageId: old.start }, "messages { id closesTopic } gap { afterId throughId reason }"),
  ];
  const before = await contents(old);
  await old.stop();

  const { db, dbSchema } = database;
  const copied = await spawnCommand(["copy", "--from", file.db, "--to", db, "--db-schema", dbSchema]).exited;
  expect(copied).toMatchObject({ code: 0 });

  const moved = await startRetention(undefined, { ...database, clock });
  expect(await contents(moved)).toEqual(before);
  expect((await history(moved.client, { lastMessageId })).gap).toBeNull();
  await expect(moved.client.publish({ topic: "done" })).rejects.toMatchObject(failure("CONFLICT", /closed/));
  await moved.publish(4);
  await moved.cleanUpAfter(DAY / 2);
  expect([await moved.kept(), await moved.topicNames()]).toEqual([[3, 4], ["t"]]);
});

test("retention works on a schema of format 1, and respects its consumer", async () => {
  const database = newSchema();
  const fixture = readFileSync(new URL("fixtures/format-1.sql", import.meta.url), "utf8");
  await runSql(database, `CREATE SCHEMA ${database.dbSchema}; ${fixture}`);
  const { client, cleanUpAfter, topic } = await startRetention(undefined, database);
  const billing = consumerApi(client, "billing");

  await cleanUpAfter(DAY);
  expect(messagesOf(await history(client)).map((message) => message.topic)).toEqual([
    "orders.created",
    "orders.paid",
    "orders.sent",
  ]);
  await cleanUpAfter(7 * DAY);
  expect(payloadsOf(messagesOf(await history(client)))).toEqual([]);
  expect(await topic("orders.created")).toMatchObject({ messageCount: 0, bytes: 0 });
  expect(await billing.pullResult()).toMatchObject({
    deliveries: [],
    gap: { afterId: "1893456000000002", throughId: "1893456000000004", reason: "RETENTION" },
  });
  expect(await billing.get()).toMatchObject({ deadLetterCount: 0, inFlight: 0 });
});

test.each([
  ["moved back", (consumer) => consumer.seek({ lastMessageId: "0" })],
  ["made anew", (consumer) => consumer.remove().then(() => consumer.put({ topics: ["t"], lastMessageId: "0" }))],
  ["given the topic", (consumer) => consumer.put({ topics: ["t"] }), { topics: ["other"] }],
])("a consumer that is %s during another node's cleanup loses nothing silently", async (_, move, input?) => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const settings = { ...database, clock: new TestClock(), dbTimeout: 60_000 };
  const cleaner = await startRetention({ maxAge: "1h" }, { ...settings, db: proxy.db });
  const other = await startRetention(undefined, settings);
  const consumer = await other.consumer(input);
  const [id] = await other.publish("removed");
  if (input === undefined) await consumer.ack(await consumer.pull());

  // The cleanup has found that nobody needs the message, and has not yet committed.
  const holding = proxy.holdAt(COMMIT, `{"${id}"}`);
  const cleaning = cleaner.cleanUpAfter(DAY);
  const link = await holding;
  let isPulled = false;
  const pulling = move(consumer)
    .then(() => consumer.pullResult())
    .finally(() => {
      isPulled = true;
    });
  await eventually(async () => isPulled || (await lockWaiters(database)) > 0).toBe(true);
  link.release();
  await cleaning;

  const first = await pulling;
  await consumer.nack(first.deliveries, { delay: 0 });
  const retry = await consumer.pullResult();
  expect(retry.deliveries).toEqual([]);
  expect(first.gap ?? retry.gap).toMatchObject({ throughId: id, reason: "RETENTION" });
});
