import { expect, test } from "vitest";
import { Broker } from "../../../src/broker/broker.js";
import { FORMAT_VERSION } from "../../../src/store/postgres/migrations.js";
import { caller, openBroker } from "../../support/broker.js";
import { newSchema, runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { NEVER_POLL, pull, putConsumer, refusalOf, spawnNodes } from "../../support/postgres/cluster.js";
import { COMMIT, startPostgresProxy } from "../../support/postgres/proxy.js";
import { history, idsOf, messages, messagesOf, payloadsOf } from "../../support/reading.js";

const tablesOf = (database) =>
  runSql(database, "SELECT tablename FROM pg_tables WHERE schemaname = $1 ORDER BY 1", [database.dbSchema]);

test("nodes that start while another is creating the schema wait for it, and then share its log", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const url = new URL(database.db);
  url.searchParams.set("application_name", database.dbSchema);
  const holding = proxy.holdAt(COMMIT, "CREATE TABLE messages");
  const first = spawnNodes({ ...database, db: proxy.db, dbTimeout: "1m" }, [{}]);
  const link = await holding;
  const others = spawnNodes({ ...database, db: url.href });
  const waiting = "SELECT FROM pg_stat_activity WHERE application_name = $1 AND wait_event = 'advisory'";
  await eventually(() => runSql(database, waiting, [database.dbSchema])).toHaveLength(2);

  link.release();

  const nodes = [...(await first), ...(await others)];
  const ids = [];
  for (const { http } of nodes) ids.push(await http.publish({ topic: "t" }));
  for (const { http } of nodes) expect(idsOf(messagesOf(await history(http)))).toEqual(ids);
});

test("a node that goes silent while it migrates does not keep the others from starting", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const holding = proxy.holdAt(COMMIT, "CREATE TABLE messages");
  const stalled = Broker.open({ ...database, db: proxy.db, dbTimeout: 1000, report() {} }).catch((error) => error);
  const link = await holding;
  link.silence();

  const broker = await openBroker(database);

  expect(await broker.publish(caller(), { topic: "t" })).toMatchObject({ duplicate: false });
  link.cut();
  expect(await stalled).toMatchObject({ code: "UNAVAILABLE" });
});

test("two schemas in one database share no messages, keys or consumers", async () => {
  const nodes = await spawnNodes(NEVER_POLL, [newSchema(), newSchema()]);
  const readers = nodes.map((node) => messages(node.connect(), { lastMessageId: "0" }));
  for (const [payload, { http }] of nodes.entries()) {
    await putConsumer(http, { name: "c", topics: ["t"] });
    await http.publish({ topic: "t", payload, idempotencyKey: "k" });
  }

  for (const [payload, { http }] of nodes.entries()) {
    expect(await readers[payload].next()).toMatchObject({ payload });
    expect(payloadsOf(messagesOf(await history(http)))).toEqual([payload]);
    expect(await pull(http, "c")).toMatchObject([{ message: { payload } }]);
  }
});

test("a schema of a newer format is refused, and left as it was", async () => {
  const database = newSchema();
  await (await openBroker(database)).close();
  await runSql(database, "UPDATE tailwater_format SET version = version + 1");
  const contents = () => runSql(database, "SELECT * FROM tailwater_format, log, runs");
  const before = await contents();

  expect(await refusalOf(database)).toMatch(new RegExp(`format ${FORMAT_VERSION + 1}.*Upgrade Tailwater`));
  expect(await contents()).toEqual(before);
});

test.each(["messages", "customers"])(
  "a schema with a stranger's table of %s is refused, and left as it was",
  async (tablename) => {
    const database = newSchema();
    await runSql(database, `CREATE SCHEMA ${database.dbSchema}; CREATE TABLE ${tablename} AS SELECT 1 AS mine`);

    expect(await refusalOf(database)).toMatch(/not Tailwater's\. Choose another --db-schema/);
    expect(await tablesOf(database)).toEqual([{ tablename }]);
    expect(await runSql(database, `SELECT * FROM ${tablename}`)).toEqual([{ mine: 1 }]);
  },
);

test("an empty schema that was made beforehand is used", async () => {
  const database = newSchema();
  await runSql(database, `CREATE SCHEMA ${database.dbSchema}`);
  await openBroker(database);
  expect(await tablesOf(database)).toContainEqual({ tablename: "messages" });
});
