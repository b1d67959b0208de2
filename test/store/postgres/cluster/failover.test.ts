import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { caller, openBroker } from "../../../support/broker.js";
import { TestClock } from "../../../support/clock.js";
import { newSchema, runSql } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { consumerApi, NO_POLL } from "../../../support/features/consumers.js";
import { ownPostgres, readiness } from "../../../support/postgres/cluster.js";
import { spawnBroker } from "../../../support/process.js";
import { history, messagesOf, pages, payloadsOf } from "../../../support/reading.js";

const sqlOn = (server, text) => runSql({ db: server.url, dbSchema: "public" }, text);
const gapsOf = (inbox) => inbox.items.flatMap(({ gap }) => gap ?? []);

/** A log with the message "kept" and a consumer, which a standby has too. `start` gives a node that knows both servers. */
async function setUp(context, { isSynchronous = false, ...settings } = {}) {
  const primary = await ownPostgres(context, { fsync: "off" });
  const standby = await ownPostgres(context, { fsync: "off" }, { standbyOf: primary });
  const db = primary.url.replace(/\/postgres$/, `,127.0.0.1:${standby.port}$&`);
  const start = () => spawnBroker({ db, pollInterval: "50ms", ...settings });
  const node = await start();
  await consumerApi(node.http).put({ topics: ["t"] });
  if (isSynchronous) {
    // While the node runs, as a failover manager does it.
    await sqlOn(primary, "ALTER SYSTEM SET synchronous_standby_names = '*'");
    await sqlOn(primary, "SELECT pg_reload_conf()");
    await eventually(() => sqlOn(primary, "SELECT sync_state FROM pg_stat_replication")).toEqual([
      { sync_state: "sync" },
    ]);
  }
  const kept = await node.http.publish({ topic: "t", payload: "kept" });
  await eventually(() => sqlOn(standby, "SELECT id FROM tailwater.messages").catch(() => [])).toHaveLength(1);
  return { primary, standby, node, kept, start, promote: () => sqlOn(standby, "SELECT pg_promote()") };
}

test("an asynchronous standby's lost messages are a gap, also where no running node had seen them", async (context) => {
  const { primary, standby, node, kept, start, promote } = await setUp(context);
  await standby.stop();
  const lost = await node.http.publish({ topic: "t", payload: "lost" });
  await node.kill("SIGKILL");
  await primary.stop("crash");
  await standby.start();
  await promote();

  const { http } = await start();
  const gap = { afterId: kept, throughId: await http.run("{ head }"), reason: "LOG_REPLACED" };
  await http.publish({ topic: "t", payload: "new" });
  const page = await history(http, { lastMessageId: kept });
  expect(page).toMatchObject({ gap, messages: [{ payload: "new" }] });
  expect(await history(http, { lastMessageId: page.lastMessageId })).toMatchObject({ gap: null });
  expect(await history(http, { lastMessageId: lost })).toMatchObject({ gap: { ...gap, afterId: lost } });
  expect(await consumerApi(http).pullResult()).toMatchObject({ gap });
});

test.for([
  ["an asynchronous standby, after a crash", { how: "crash" }, 1],
  ["an asynchronous standby, after its postmaster alone was killed", { how: "kill" }, 1],
  ["an asynchronous standby, after a clean shutdown", { how: "fast" }, 0],
  ["a synchronous standby, after a crash", { how: "crash", isSynchronous: true }, 0],
])("promoting %s: a reader and a consumer hear of a gap only if one is possible", async (row, context) => {
  const [, { how, isSynchronous }, gapCount] = row;
  const { primary, node, promote } = await setUp(context, { isSynchronous });
  const reader = pages(node.connect(), { lastMessageId: "0" });
  await reader.until((items) => messagesOf(items).length === 1);
  await primary.stop(how);
  await eventually(readiness(node)).toBe(503);
  await promote();
  await eventually(readiness(node)).toBe(200);

  await node.http.publish({ topic: "t", payload: "new" });
  await reader.until((items) => messagesOf(items).length === 2);
  expect(payloadsOf(messagesOf(reader.items))).toEqual(["kept", "new"]);
  expect(gapsOf(reader)).toHaveLength(gapCount);
  expect(gapsOf({ items: [await consumerApi(node.http).pullResult()] })).toHaveLength(gapCount);
});

test("a clean shutdown vouches for no standby once the primary has been written to again", async (context) => {
  const { primary, standby, node, start, promote } = await setUp(context);
  await primary.stop("fast");
  await standby.stop();
  await primary.start();
  await eventually(() => node.http.publish({ topic: "t", payload: "lost" }).catch(() => undefined)).toBeDefined();
  await primary.stop("crash");
  await standby.start();
  await promote();
  await eventually(readiness(node)).toBe(200);
  await node.http.publish({ topic: "t", payload: "new" });
  // A loss that is found only after a run has been opened reaches up to a second one.
  const runs = await sqlOn(standby, "SELECT first_id, last_id FROM tailwater.runs ORDER BY first_id");
  const { gap } = await history((await start()).http, { lastMessageId: String(runs[0].first_id) });
  expect(gap).toMatchObject({ throughId: String(runs[1].first_id), reason: "LOG_REPLACED" });
});

test("a recovery from archived files is a gap, even if commits were synchronous", async (context) => {
  const { primary, standby, node, kept, start, promote } = await setUp(context, { isSynchronous: true });
  await node.kill("SIGKILL");
  await Promise.all([primary.stop("crash"), standby.stop()]);
  // That file names the primary.
  rmSync(join(standby.dataFolder, "postgresql.auto.conf"));
  await standby.start();
  await promote();
  const { http } = await start();
  expect(await history(http, { lastMessageId: kept })).toMatchObject({ gap: { reason: "LOG_REPLACED" } });
});

test("a commit whose wait for the synchronous standby is cancelled is not confirmed", async (context) => {
  const { primary, standby, node } = await setUp(context, { isSynchronous: true, dbTimeout: "1m" });
  await standby.stop();
  let answer: unknown;
  node.http.publish({ topic: "t" }).then(
    (id) => (answer = id),
    (error) => (answer = error),
  );
  await eventually(async () => {
    await sqlOn(primary, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
    return answer;
  }).toBeDefined();
  expect(answer).toMatchObject({ code: "UNAVAILABLE", outcome: "unknown" });
  await node.kill("SIGKILL");
});

/** Leaves the tables as another server would have them, which has only the messages up to `id`. */
const failOverAt = (database, id: number) =>
  runSql(database, `DELETE FROM messages WHERE id > ${id}; UPDATE log SET head = ${id}, incarnation = NULL`);

test("a call that has waited through a failover opens a run at the present time", async () => {
  const [database, clock] = [newSchema(), new TestClock()];
  const broker = await openBroker({ ...database, ...NO_POLL, clock });
  await failOverAt(database, await broker.head());
  const head = broker.head();
  clock.advance(1);
  expect(await head).toBe(clock.now() * 1000);
});

test.for([
  ["first", async () => {}],
  ["once a node that knows of no loss has opened a run", ({ store }) => store.run("openRun", null, Date.now() + 1)],
])("a reader that gets to the new server %s is told of all that it lacks, once", async ([, meanwhile]) => {
  const database = newSchema();
  const broker = await openBroker({ ...database, ...NO_POLL });
  const { id: kept } = await broker.publish(caller(), { topic: "t" });
  await broker.publish(caller(), { topic: "t" });
  const { tail } = await broker.subscribe(caller(), { topics: ["t"], lastMessageId: String(kept) });
  await failOverAt(database, kept);
  await meanwhile(broker.deps);
  const size = { limit: 10, maxBytes: 1e6 };
  expect(await tail.read(size)).toMatchObject({ gap: { afterId: kept, reason: "LOG_REPLACED" } });
  await broker.publish(caller(), { topic: "t" });
  expect(await tail.read(size)).toMatchObject({ gap: null });
  tail.close();
});

test("a reader that has gone on is told, once, of a loss that another node finds later", async () => {
  const database = newSchema();
  const [unaware, witness] = [
    await openBroker({ ...database, ...NO_POLL }),
    await openBroker({ ...database, ...NO_POLL }),
  ];
  const { id: kept } = await unaware.publish(caller(), { topic: "t" });
  await Promise.all([unaware.log.catchUp(), witness.log.catchUp()]);
  await failOverAt(database, kept);
  await unaware.publish(caller(), { topic: "t" });
  const { tail } = await unaware.subscribe(caller(), { topics: ["t"], lastMessageId: String(kept) });
  const size = { limit: 10, maxBytes: 1e6 };
  expect(await tail.read(size)).toMatchObject({ gap: null, messages: [{ topic: "t" }] });

  // The old primary's next id, which only this node saw.
  await witness.deps.store.run("reportLostHead", { id: kept + 1 }, Date.now());
  await unaware.log.catchUp();
  expect(await tail.read(size)).toMatchObject({ gap: { reason: "LOG_REPLACED" } });
  await witness.deps.store.run("reportLostHead", { id: kept + 1 }, Date.now());
  await unaware.publish(caller(), { topic: "t" });
  expect(await tail.read(size)).toMatchObject({ gap: null, messages: [{ topic: "t" }] });
  tail.close();
});

test("a live reader is told of all that the new server lacks, though its node has the old one's head", async () => {
  const database = newSchema();
  const broker = await openBroker({ ...database, ...NO_POLL });
  const { id: kept } = await broker.publish(caller(), { topic: "t" });
  const { tail } = await broker.subscribe(caller(), { topics: ["t"] });
  const { reads } = broker.deps.store;
  const { messagesIn } = reads;
  reads.messagesIn = async (range) => {
    reads.messagesIn = messagesIn;
    await failOverAt(database, kept);
    return messagesIn(range);
  };
  // As if another node had published.
  await runSql(database, "UPDATE log SET head = head + 2");
  await broker.log.catchUp();
  expect(await tail.read({ limit: 10, maxBytes: 1e6 })).toMatchObject({ gap: { afterId: kept } });
  tail.close();
});

test.for(["removalState", "lastMark"])(
  "a reader that missed a removed message hears of it, though a failover before its %s loses the removal",
  async (read) => {
    const database = newSchema();
    const broker = await openBroker({ ...database, ...NO_POLL });
    await broker.topics.putPolicy(caller(), { pattern: "t", maxMessages: 1 });
    const afterId = (await broker.publish(caller(), { topic: "u" })).id;
    await broker.publish(caller(), { topic: "t" });
    await broker.publish(caller(), { topic: "t" });
    const { tail } = await broker.subscribe(caller(), { topics: ["t"], lastMessageId: String(afterId) });
    const { reads } = broker.deps.store;
    const original = reads[read];
    reads[read] = async (...args) => {
      reads[read] = original;
      // That incarnation is of other tables, so the broker takes these for a copy.
      await runSql(database, "DELETE FROM marks; UPDATE log SET incarnation = '0 0'");
      return original(...args);
    };
    expect(await tail.read({ limit: 10, maxBytes: 1e6 })).toMatchObject({ gap: { afterId, reason: "LOG_REPLACED" } });
    tail.close();
  },
);
