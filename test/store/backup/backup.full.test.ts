import {
  chmodSync,
  chownSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { commandFor } from "../../cli/support.js";
import { caller, openBroker, startBroker } from "../../support/broker.js";
import { newFolder } from "../../support/database.js";
import { spawnBroker, spawnCommand } from "../../support/process.js";
import { history, messages, numbered } from "../../support/reading.js";

const run = (...args: string[]) => spawnCommand(args).exited;
const filesIn = (folder: string) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name)).toString("base64")]));

function paths() {
  const folder = newFolder();
  return { folder, db: join(folder, "log.db"), file: join(folder, "backup.db") };
}

/** A stopped broker's database of 200 messages, and a backup of it. */
async function backedUp() {
  const { folder, db, file } = paths();
  const broker = await openBroker({ db });
  await broker.publishBatch(caller(), numbered(200));
  await broker.close();
  backUp({ db, file, force: false });
  return { folder, db, file, request: { db, file, force: true, now: 0 } };
}

function edit(path: string, statement: string) {
  const db = new Database(path);
  db.unsafeMode().exec(statement).close();
}

test("a backup taken under load restores whole, and a client ahead of it is told LOG_REPLACED", async () => {
  const { folder, db, file } = paths();
  const first = await spawnBroker({ db });
  const client = first.connect();
  await client.run('mutation { putConsumer(input: { name: "c", topics: [">"], ackTimeout: 1 }) { name } }');
  const BATCH = 25;
  const published = [];
  let isLoaded = true;
  const publishBatch = async (topic) => {
    const inputs = Array.from({ length: BATCH }, (_, n) => ({ topic, payload: `${published.length} ${n}` }));
    const ids = await client.publishAll(inputs);
    published.push(...ids.map((id, n) => ({ id, ...inputs[n] })));
  };
  const load = ["t", "u", "v"].map(async (topic) => {
    while (isLoaded) await publishBatch(topic);
  });
  await expect.poll(() => published.length).toBeGreaterThan(500);
  const pulled = await client.run(
    'mutation { pull(consumer: "c", limit: 100, autoAck: true) { deliveries { attempt } } }',
  );
  expect(pulled.deliveries).toHaveLength(100);
  const answeredBefore = published.length;

  const backup = await run("backup", "--db", db, "--json", file);
  isLoaded = false;
  await Promise.all(load);
  await publishBatch("t");
  expect(backup).toMatchObject({ code: 0, stderr: "" });
  const { head, messages: count } = JSON.parse(backup.stdout);
  // Killed, so that its write-ahead log is left to be mistaken for the restored file's.
  await first.kill();
  const restored = await run("restore", "--db", db, "--force", "--json", file);
  expect(restored).toMatchObject({ code: 0, stderr: "" });
  const { keptAs } = JSON.parse(restored.stdout);
  expect(readdirSync(folder).map((name) => join(folder, name))).toEqual([file, db, keptAs]);

  const second = await first.respawn();
  published.sort((a, b) => a.id - b.id);
  expect(count).toBeGreaterThan(answeredBefore);
  expect(count % BATCH).toBe(0);
  expect(published[count - 1].id).toBe(head);
  expect(await commandFor(second).stored("id topic payload")).toEqual(published.slice(0, count));
  expect(await second.http.run('{ consumer(name: "c") { backlog } }')).toEqual({ backlog: count - 100 });

  const lost = published.findLast(({ topic }) => topic === "t").id;
  const next = await second.http.publish({ topic: "t" });
  const gap = { afterId: lost, reason: "LOG_REPLACED" };
  expect(Number(next)).toBeGreaterThan(Number(lost));
  expect(await messages(second.connect(), { lastMessageId: lost }).ended()).toMatchObject([{ extensions: { gap } }]);
  expect(await history(second.http, { lastMessageId: lost })).toMatchObject({ gap, messages: [{ id: next }] });
  expect(await history(second.http, { lastMessageId: head })).toMatchObject({
    gap: { ...gap, afterId: head },
    messages: [{ id: next }],
  });
  expect(await commandFor(await startBroker({ db: keptAs })).stored("id topic payload")).toEqual(published);
});

test("a backup of a stopped broker changes nothing, leaves one file and is as private as the database", async () => {
  const { folder, db, file } = await backedUp();
  chmodSync(db, 0o640);
  const before = readFileSync(db);

  expect(await run("backup", "--db", db, "--force", file)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Backed up 200 messages, up to position \d+, to ".*backup.db"\.\n$/),
  });
  expect(readdirSync(folder)).toEqual(["backup.db", "log.db"]);
  expect(readFileSync(db).equals(before)).toBe(true);
  expect(statSync(file).mode & 0o777).toBe(0o640);
});

test("a running broker's file is neither restored over nor backed up over", async () => {
  const { db, file } = await backedUp();
  const { http } = await spawnBroker({ db });

  expect(await run("restore", "--db", db, "--force", file)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^tailwater: Cannot restore .*: a broker is using that database. Stop it first.\n$/),
  });
  expect(() => backUp({ db: file, file: db, force: true })).toThrow("a database of that name is in use");
  await http.publish({ topic: "t" });
  expect(await http.run('{ topic(name: "t") { messageCount } }')).toEqual({ messageCount: 201 });
});

test.each([
  ["backup", "SIGINT"],
  ["restore", "SIGTERM"],
])("a %s that is interrupted by %s leaves no copy, and replaces nothing", async (command, signal) => {
  const { folder, db, file } = await backedUp();
  // This many rows take long enough to copy and check for a signal to arrive meanwhile.
  edit(
    command === "backup" ? db : file,
    `CREATE TABLE ballast AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300000) SELECT i FROM n;
     CREATE INDEX slow_to_check ON ballast (length(hex(zeroblob(2000 + i % 2))))`,
  );
  const inodes = () => [db, file].map((path) => statSync(path).ino);
  const before = inodes();

  const { exited, kill } = spawnCommand([command, "--db", db, "--force", file]);
  const watcher = watch(folder, (_, name) => {
    if (!name.endsWith(".partial")) return;
    watcher.close();
    kill(signal);
  });
  onTestFinished(() => watcher.close());

  expect(await exited).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining(`cut short by ${signal}`),
  });
  expect(readdirSync(folder).filter((name) => name.includes(".partial"))).toEqual([]);
  expect(inodes()).toEqual(before);
});

const DAMAGES = [
  ["is missing", (path) => rmSync(path), "no such file"],
  ["is empty", (path) => truncateSync(path), "not a Tailwater database"],
  ["is text", (path) => writeFileSync(path, "hello"), "not a Tailwater database"],
  ["is another program's", (path) => edit(path, "PRAGMA application_id = 7"), "not a Tailwater database"],
  ["has a newer format", (path) => edit(path, "PRAGMA user_version = 999"), "it has format 999"],
  ["is cut short", (path) => truncateSync(path, statSync(path).size - 4096), "it is damaged"],
  [
    "has an index that disagrees with its table",
    (path) =>
      edit(
        path,
        "PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, '(topic)', '(bytes)') WHERE name = 'messages_by_topic'",
      ),
    "it is damaged",
  ],
];

test.each(DAMAGES)("a source that %s is refused, and no file changes", async (_, damage, cause) => {
  const { folder, db, file, request } = await backedUp();
  damage(file);
  const before = filesIn(folder);

  expect(() => restore(request)).toThrow(cause);
  expect(() => backUp({ db: file, file: db, force: true })).toThrow(cause);
  expect(filesIn(folder)).toEqual(before);
});

test("nothing is replaced without --force, and a database is never copied onto itself", async () => {
  const { folder, db, file, request } = await backedUp();
  const alias = join(newFolder(), "alias.db");
  symlinkSync(db, alias);
  const before = filesIn(folder);

  expect(() => backUp({ db, file, force: false })).toThrow("add --force");
  expect(() => restore({ ...request, force: false })).toThrow("Add --force");
  for (const own of [db, alias, `${db}-wal`]) {
    expect(() => backUp({ db, file: own, force: true })).toThrow("the database's own files");
  }
  expect(() => restore({ ...request, file: alias })).toThrow("the same file");
  expect(() => backUp({ db, file: folder, force: true })).toThrow("not a file");
  expect(() => backUp({ db, file: join(folder, "no", "b.db"), force: true })).toThrow("folder does not exist");
  expect(filesIn(folder)).toEqual(before);
});

test("a folder that is not there yet is not taken for the name of a file", async () => {
  const { folder, db } = await backedUp();
  const { code, stderr } = await run("backup", "--db", db, join(folder, "monday/"));
  expect([code, stderr]).toEqual([1, expect.stringContaining("names a folder")]);
  expect(readdirSync(folder)).toEqual(["backup.db", "log.db"]);
});

test("a ruined database is set aside with its write-ahead log, and the new one keeps its owner", async () => {
  const { db, file, request } = await backedUp();
  writeFileSync(db, "ruined");
  writeFileSync(`${db}-wal`, "its log");
  chmodSync(file, 0o400);
  if (process.getuid() === 0) chownSync(db, 1234, 1235);
  const { uid, gid, mode } = statSync(db);

  const { keptAs, messages } = restore(request);
  expect(messages).toBe(200);
  expect([keptAs, `${keptAs}-wal`].map((path) => readFileSync(path, "utf8"))).toEqual(["ruined", "its log"]);
  expect(existsSync(`${db}-wal`)).toBe(false);
  expect(statSync(db)).toMatchObject({ uid, gid, mode });
});

test("a killed broker's files restore with what is only in their write-ahead log", async () => {
  const { db, file } = paths();
  const broker = await spawnBroker({ db: file });
  await broker.http.publishAll(numbered(3));
  await broker.kill();
  expect(restore({ db, file, force: false, now: 0 })).toMatchObject({ messages: 3, keptAs: null });
});

test("a backup in the first format restores, and is upgraded when a broker opens it", async () => {
  const { db, file } = paths();
  edit(file, readFileSync("test/store/sqlite/fixtures/format-1.sql", "utf8"));
  const { format, messages } = restore({ db, file, force: false, now: 0 });
  expect(format).toBe(1);
  expect(messages).toBeGreaterThan(0);
  const topics = await (await openBroker({ db })).topics.browser.find(caller(), { pattern: ">", first: 100 });
  expect(topics.length).toBeGreaterThan(0);
});

test.each([
  ["backup", "pg_dump"],
  ["restore", "pg_restore"],
])("%s of Postgres points to %s, and does not repeat the URL", async (command, tool) => {
  const { code, stderr } = await run(command, "--db", "postgres://me:s3cret@127.0.0.1/db", join(newFolder(), "b.db"));
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(tool) });
  expect(stderr).not.toContain("s3cret");
});
