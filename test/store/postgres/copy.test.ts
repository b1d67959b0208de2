import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { withConnection } from "../../../src/store/sqlite/database-file.js";
import { startBroker } from "../../support/broker.js";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { newFile, newSchema, runSql } from "../../support/database.js";
import { openPublisher, publishAlone } from "../../support/features/repeats.js";
import { startProxy } from "../../support/network/proxy.js";
import { ack, pull, putConsumer, spawnNodes } from "../../support/postgres/cluster.js";
import { startPostgresProxy } from "../../support/postgres/proxy.js";
import { spawnBroker, spawnCommand } from "../../support/process.js";
import { allPages, history, idsOf, messages, messagesOf, numbered, subscribed } from "../../support/reading.js";
import { startGuarded } from "../../support/tokens.js";

const copy = (file, { db, dbSchema }, ...flags: string[]) =>
  spawnCommand(["copy", "--from", file.db, "--to", db, "--db-schema", dbSchema, ...flags]).exited;

async function stoppedLog(inputs = numbered(3)) {
  const file = newFile();
  const { http, stop } = await startBroker(file);
  const ids = await http.publishAll(inputs);
  await stop();
  return { file, ids };
}

test("a copy leaves out the tables that Litestream has added", async () => {
  const { file } = await stoppedLog();
  withConnection(file.db, {}, (db) => db.exec("CREATE TABLE _litestream_seq (id); CREATE TABLE _litestream_lock (id)"));
  expect(await copy(file, newSchema())).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Copied 3 messages"),
  });
});

test("a copy keeps ids, contents, acks, idempotency keys, leases and dead letters", async () => {
  const [file, database] = [newFile(), newSchema()];
  const old = await startBroker(file);
  await putConsumer(old.http, { name: "c", topics: ["t"], ackTimeout: "1h", ordering: "KEY" });
  const odd = { topic: "é.🐟", key: 'a\0"b\\', owner: "NULL", payload: "\0\ud800", headers: { h: "{,}" }, ttl: "1h" };
  const keyed = { ...odd, idempotencyKey: "k" };
  const [first, , , blocked, unread] = await old.http.publishAll([
    keyed,
    ...["dead", "leased", "leased", "unread"].map((key) => ({ topic: "t", key })),
  ]);
  await old.http.run(`mutation { ackMessage(id: "${first}") { won } }`);
  const [dead, leased] = await pull(old.http, "c", "limit: 2");
  await old.http.run(`mutation { nack(receipts: ["${dead.receipt}"], retry: false, reason: "no") { ok } }`);
  const contents = async ({ http, broker }) => [
    await broker.deps.store.reads.logTotals(),
    await history(
      http,
      {},
      "messages { id topic key owner payloadText contentType headers createdAt expiresAt ackedAt }",
    ),
    await http.run(
      "{ consumers { name ordering lastMessageId backlog inFlight deadLetters { message { id } reason attempts failedAt } } }",
    ),
  ];
  const before = await contents(old);
  await old.stop();

  const { code, stdout, stderr } = await copy(file, database);

  expect(code).toBe(0);
  expect(stdout).toMatch(/^Copied 5 messages, 1 consumers and 0 positions to the schema/);
  expect(stdout + stderr).not.toContain("s3cret");
  const moved = await startBroker(database);
  expect(await contents(moved)).toEqual(before);
  expect(await moved.http.publish(keyed)).toBe(first);
  expect(await pull(moved.http, "c")).toMatchObject([{ message: { id: unread } }]);
  expect(await ack(moved.http, [leased])).toEqual([true]);
  expect(await pull(moved.http, "c")).toMatchObject([{ message: { id: blocked } }]);
  expect(Number(await moved.http.publish({ topic: "t", expectedLastId: unread }))).toBeGreaterThan(Number(unread));
  expect(await contents(await startBroker(file))).toEqual(before);
});

test("a copy keeps who may read each reply, and who made each consumer", async () => {
  const [file, database] = [newFile(), newSchema()];
  const grants = { publish: ["t"], subscribe: ["t"], consume: ["*"], setOwner: true };
  const old = await startGuarded(file);
  const annBefore = await old.as("ann", grants);
  const id = await annBefore.publish({ topic: "t", owner: "bob" });
  await old.admin.run(`mutation { reply(to: "${id}", payload: "done") { id } }`);
  await putConsumer(annBefore, { name: "first", topics: ["t"] });
  await old.stop();

  expect(await copy(file, database)).toMatchObject({ code: 0 });

  const moved = await startGuarded({ ...database, maxConsumersPerUser: 1 });
  const [ann, bob] = await Promise.all([moved.as("ann", grants), moved.as("bob", grants)]);
  const readReply = `{ replyTo(id: "${id}") { payload } }`;
  const second = { name: "second", topics: ["t"] };
  expect(await ann.run(readReply)).toEqual({ payload: "done" });
  await expect(bob.run(readReply)).rejects.toMatchObject({ code: "FORBIDDEN" });
  await expect(putConsumer(ann, second)).rejects.toMatchObject({ limit: "--max-consumers-per-user" });
  await putConsumer(bob, second);
});

test("a publish that is sent again after the move is stored once", async () => {
  const [file, database] = [newFile(), newSchema()];
  const old = await startBroker(file);
  const [[id, messageId]] = await (await openPublisher(old.url)).publishEach(1);
  await old.stop();
  expect(await copy(file, database)).toMatchObject({ code: 0 });
  expect(await publishAlone((await startBroker(database)).url, id)).toBe(messageId);
});

test("a stock client resumes across the move with no gap", async () => {
  const [file, database] = [newFile(), newSchema()];
  const old = await spawnBroker(file);
  const balancer = await startProxy(old.url);
  const socket = webSocketClient(balancer.url, KEEP_RETRYING);
  const reader = messages(socket, { topics: ["t"] });
  await subscribed(socket);
  const published = await old.http.publishAll(numbered(5));
  await reader.take(5);
  (await balancer.links.next()).swallow();
  published.push(...(await old.http.publishAll(numbered(5))));
  await old.kill();

  expect(await copy(file, database)).toMatchObject({ code: 0 });
  const [a, b] = await spawnNodes(database);
  published.push(...(await a.http.publishAll(numbered(5))));
  balancer.retarget(b.url);
  balancer.cut();

  await reader.until((items) => items.at(-1).id === published.at(-1));
  expect([...new Set(idsOf(reader.items))]).toEqual(published);
});

test("a large copy shows its progress, and a node that was already running on the target serves it", async () => {
  const large = Array.from({ length: 15 }, () => ({ topic: "t", payload: "x".repeat(700_000) }));
  const { file, ids } = await stoppedLog(large);
  const database = newSchema();
  const { http } = await startBroker(database);

  const { stdout, stderr } = await copy(file, database, "--json");

  expect(stderr).toMatch(/^messages: \d+ of 15 \(\d\d%\)\nmessages: 15 of 15 \(100%\)$/m);
  expect(JSON.parse(stdout)).toMatchObject({ rows: { messages: 15, topics: 1 } });
  expect(idsOf(messagesOf(await allPages(http, {}, "messages { id } hasMore lastMessageId")))).toEqual(ids);
});

test("a copy that is cut off leaves nothing, and can be run again", async () => {
  const { file } = await stoppedLog();
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const holding = proxy.holdAt("INSERT INTO topics");
  const copying = copy(file, { ...database, db: proxy.db });
  (await holding).cut();

  expect(await copying).toMatchObject({ code: 1, stderr: expect.stringContaining("safe to run again") });
  expect(await runSql(database, "SELECT id FROM messages")).toEqual([]);
  expect(await copy(file, database)).toMatchObject({ code: 0, stdout: expect.stringContaining("3 messages") });
});

test("a target that is not empty is refused, and left as it was", async () => {
  const { file } = await stoppedLog();
  const database = newSchema();
  const { http } = await startBroker(database);
  const id = await http.publish({ topic: "mine" });

  expect(await copy(file, database)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has messages already"),
  });
  expect(await history(http)).toMatchObject({ head: id, messages: [{ id }] });
});

test("a source that is running or missing is refused before the target is touched", async () => {
  const [running, missing, database] = [newFile(), newFile(), newSchema()];
  await startBroker(running);

  expect(await copy(running, database)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/broker is using it.*--from/),
  });
  expect(await copy(missing, database)).toMatchObject({ code: 1, stderr: expect.stringContaining("There is no file") });
  expect(existsSync(missing.db)).toBe(false);
  expect(await runSql(database, "SELECT FROM pg_namespace WHERE nspname = $1", [database.dbSchema])).toEqual([]);
});

test("a copy keeps the types, also for a broker that is running on the target", async () => {
  const [file, database] = [newFile(), newSchema()];
  const sdl = '"A \\"quote\\"."\ntype A @topic(name: "a") { n: Int }';
  const old = await startBroker(file);
  await old.http.run("mutation ($sdl: String!) { putTypes(sdl: $sdl) { changed } }", { sdl });
  await old.stop();
  const { http } = await startBroker(database);

  expect((await copy(file, database)).code).toBe(0);

  await expect(http.publish({ topic: "a", payload: { n: "1" } })).rejects.toThrow("n must be an Int");
  expect(await http.run("{ types { sdl } }")).toEqual({ sdl });
});
