import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runSql } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { consumerApi } from "../../../support/features/consumers.js";
import { ownPostgres, readiness } from "../../../support/postgres/cluster.js";
import { spawnBroker } from "../../../support/process.js";
import { history, messagesOf, pages, payloadsOf } from "../../../support/reading.js";

const sqlOn = (server, text) => runSql({ db: server.url, dbSchema: "public" }, text);
const gapsOf = (inbox) => inbox.items.flatMap(({ gap }) => gap ?? []);

/** A log with the message "kept" and a consumer, which a standby has too. `start` gives a node that knows both servers. */
async function setUp(context, { isSynchronous = false } = {}) {
  const primary = await ownPostgres(context, { fsync: "off" });
  const standby = await ownPostgres(context, { fsync: "off" }, { standbyOf: primary });
  const db = primary.url.replace(/\/postgres$/, `,127.0.0.1:${standby.port}$&`);
  const start = () => spawnBroker({ db, pollInterval: "50ms" });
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
