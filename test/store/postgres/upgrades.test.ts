import { createHash } from "node:crypto";
import { createServer } from "node:http";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { openBroker as openEmbedded } from "../../../src/embedded/embedded-broker.js";
import { Database } from "../../../src/store/postgres/connection/database.js";
import { Target } from "../../../src/store/postgres/connection/target.js";
import { FORMAT_VERSION, MIGRATIONS } from "../../../src/store/postgres/migrations.js";
import { upgrade } from "../../../src/store/postgres/upgrade.js";
import { openBroker, startBroker } from "../../support/broker.js";
import { newSchema, runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { databaseFrom } from "../../support/fixtures.js";
import { startPgBouncer } from "../../support/postgres/bouncer.js";
import { ack, pull, putConsumer, readiness, spawnNodes } from "../../support/postgres/cluster.js";
import { COMMIT, startPostgresProxy } from "../../support/postgres/proxy.js";
import { messages } from "../../support/reading.js";

const NEWER = expect.stringContaining(`now has format ${FORMAT_VERSION + 1}, and this broker has ${FORMAT_VERSION}`);
const NEVER_POLL = { pollInterval: 3_600_000 };
const CONTENTS = `SELECT tablename::text, md5(query_to_xml(format('SELECT t::text FROM %I t ORDER BY 1', tablename), true, true, '')::text)
  FROM pg_tables WHERE schemaname = current_schema AND tablename NOT IN ('tailwater_format', 'at_upgrade') ORDER BY 1`;

/** Gives up at once on old nodes. */
function upgradeNow({ db, dbSchema }, steps = MIGRATIONS) {
  const database = new Database(new Target(db, dbSchema), { dbConnections: 1, dbTimeout: 60_000 });
  return upgrade(database, 0, steps).finally(() => database.close());
}

/** Upgrades as the next version would. Its step notes what the tables hold. */
function upgradeToNext(database) {
  const step = `ALTER TABLE holds ADD COLUMN next bigint; ALTER TABLE log ADD COLUMN next bigint;
    UPDATE log SET hint_secret = NULL; CREATE TABLE at_upgrade AS ${CONTENTS}`;
  return upgradeNow(database, [...MIGRATIONS, step]);
}

async function expectNoWriteSinceUpgrade(database) {
  // The upgrade's own last write.
  await runSql(database, "UPDATE log SET hint_secret = NULL");
  expect(await runSql(database, CONTENTS)).toEqual(await runSql(database, "SELECT * FROM at_upgrade ORDER BY 1"));
}

async function session({ db, dbSchema }) {
  const client = new pg.Client({ connectionString: db });
  await client.connect();
  onTestFinished(() => client.end());
  await client.query(`SET search_path = ${dbSchema}`);
  return client;
}

const formatOf = async (database) => (await runSql(database, "SELECT version FROM tailwater_format"))[0].version;
const waitersFor = (database, table) => async () =>
  (await runSql(database, `SELECT FROM pg_locks WHERE relation = '${table}'::regclass AND NOT granted`)).length;

test.for(["directly", "through PgBouncer"])(
  "busy nodes, connected %s, write nothing after an upgrade, and exit saying why",
  async (way, context) => {
    const bouncer = way === "directly" ? undefined : await startPgBouncer(context);
    const database = bouncer ? { db: bouncer.db, dbSchema: "events" } : newSchema();
    const nodes = await spawnNodes(database);
    await putConsumer(nodes[0].http, { name: "c", topics: ["t"] });
    const stored = [];
    const work = async (node) => {
      for (;;) {
        stored.push(await node.http.publish({ topic: "t" }));
        await ack(node.http, await pull(node.http, "c"));
      }
    };
    const failures = [...nodes, ...nodes].map((node) => work(node).catch((error) => error));
    for (const node of nodes) await messages(node.connect(), { lastMessageId: "0" }).take(10);

    await upgradeToNext(database);

    for (const node of nodes) expect(await node.exited).toMatchObject({ code: 1, stderr: NEWER });
    // A request that came after the port had closed has no code.
    for (const { code = "UNAVAILABLE" } of await Promise.all(failures)) expect(code).toBe("UNAVAILABLE");
    const direct = { ...database, db: bouncer?.postgres.url ?? database.db };
    await expectNoWriteSinceUpgrade(direct);
    const ids = (await runSql(direct, "SELECT id FROM messages ORDER BY id")).map(({ id }) => id);
    expect(ids).toEqual(stored.sort());
  },
);

test("an upgrade waits for a commit under way, and each kind of write that queues behind it is refused", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const settings = { ...database, ...NEVER_POLL, dbTimeout: 60_000 };
  const slow = await startBroker({ ...settings, db: proxy.db });
  const { broker, http } = await startBroker(settings);
  await putConsumer(http, { name: "c", topics: ["t"] });
  await http.publish({ topic: "t" });
  const leased = await pull(http, "c");
  const holding = proxy.holdAt(COMMIT, "under way");
  const underWay = slow.http.publish({ topic: "t", payload: "under way" });
  const link = await holding;
  const upgraded = upgradeToNext(database);
  await eventually(waitersFor(database, "tailwater_format")).toBeGreaterThanOrEqual(1);

  const { store } = broker.deps;
  const presence = { node: "n", isWhole: true, ttlMs: 1000, groups: [], connections: [], closedConnections: [] };
  const late = [
    http.publish({ topic: "t" }),
    ack(http, leased),
    store.run("cleanUpResumeRecords", { limit: 1 }, Date.now()),
    store.peers.presence.announce(presence),
  ].map((call) => call.catch((error) => error));
  await eventually(waitersFor(database, "tailwater_format")).toBeGreaterThanOrEqual(5);
  link.release();

  expect(await underWay).toMatch(/^\d+$/);
  await upgraded;
  for (const error of await Promise.all(late)) expect(error).toMatchObject({ code: "UNAVAILABLE" });
  await expectNoWriteSinceUpgrade(database);
});

test("an idle embedded broker reports it, fails its calls, closes its sockets and is not ready", async () => {
  const database = newSchema();
  const reported = [];
  const broker = await openEmbedded({ ...database, pollInterval: 20, report: (error) => reported.push(error) });
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(async () => {
    await broker.close();
    server.close();
  });
  broker.mount(server, { path: "" });
  const { url } = await broker.listen({ port: 0 });
  const mounted = { url: `http://127.0.0.1:${server.address().port}` };
  const reading = (async () => {
    for await (const _ of broker.subscribe("t"));
  })();
  const stream = await fetch(`${url}/events?topic=t`, { headers: { accept: "text/event-stream" } });

  await upgradeToNext(database);

  await stream.text();
  expect(reported).toMatchObject([{ code: "UNAVAILABLE", message: NEWER }]);
  await reading;
  await expect(broker.publish({ topic: "t" })).rejects.toMatchObject({ code: "UNAVAILABLE", message: NEWER });
  expect([await readiness({ url })(), await readiness(mounted)()]).toEqual([503, 503]);
});

// The released version, whose format is 4, checks it only as it starts. These stand in for its connections.
const released = async () => (await databaseFrom({ sqlite: [], postgres: [4] })).database;
const tagOf = ({ dbSchema }) => `tailwater_${createHash("sha256").update(dbSchema).digest("hex").slice(0, 16)}`;

test.each([
  ["its listening connection", (database) => `LISTEN ${tagOf(database)}`, "UNLISTEN *"],
  ["its row, behind a pooler", () => "INSERT INTO nodes VALUES ('old', now() + '1h')", "DELETE FROM nodes"],
])("a released node that shows by %s keeps the upgrade from starting", async (_, start, stop) => {
  const database = await released();
  const old = await session(database);
  await old.query(start(database));

  await expect(upgradeNow(database)).rejects.toThrow("Stop all the old nodes");
  expect(await formatOf(database)).toBe(4);

  const opening = openBroker(database);
  await old.query(stop);
  await opening;
  expect(await formatOf(database)).toBe(FORMAT_VERSION);
});

test("the refusal names the connection that a lost machine left, and ending that lets the upgrade start", async () => {
  const database = await released();
  const left = (await session(database)).on("error", () => {});
  await left.query(`LISTEN ${tagOf(database)}`);

  const { message } = await upgradeNow(database).catch((error) => error);
  const [, pid] = /pg_terminate_backend: pid (\d+) from 127\.0\.0\.1$/.exec(message);
  await runSql(database, `SELECT pg_terminate_backend(${pid})`);

  await openBroker(database);
  expect(await formatOf(database)).toBe(FORMAT_VERSION);
});

test("a released node that was missed finishes its commit first, and can write to none of its tables after", async () => {
  const database = await released();
  const tables = await runSql(
    database,
    "SELECT tablename FROM pg_tables WHERE schemaname = current_schema AND tablename != 'tailwater_format'",
  );
  const old = await session(database);
  await old.query(`SET application_name = ${tagOf(database)}`);
  await old.query("BEGIN; INSERT INTO bookmarks VALUES ('late', 'ann', 1, 4000000000000)");
  const opening = openBroker({ ...database, dbTimeout: 60_000 });
  await eventually(waitersFor(database, "bookmarks")).toBe(1);
  await old.query("COMMIT");
  await opening;

  expect(await runSql(database, "SELECT bookmark_count FROM bookmark_counts")).toEqual([{ bookmark_count: "2" }]);
  for (const { tablename } of tables)
    await expect(old.query(`DELETE FROM ${tablename}`), tablename).rejects.toMatchObject({ code: "25006" });
});

test("an upgrade gives up on a table that another session keeps locked, and changes nothing", async () => {
  const database = await released();
  const dump = await session(database);
  await dump.query("BEGIN; SELECT FROM topics");
  await expect(openBroker({ ...database, dbTimeout: 1000 })).rejects.toThrow("another session has locked");
  await dump.query("COMMIT");
  expect(await formatOf(database)).toBe(4);
});
