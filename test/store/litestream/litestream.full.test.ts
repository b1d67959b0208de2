import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { openDatabaseFile, withConnection } from "../../../src/store/sqlite/database-file.js";
import { ControlSocket } from "../../../src/store/sqlite/litestream/control-socket.js";
import { ReplicaWatch } from "../../../src/store/sqlite/litestream/replica-watch.js";
import { FORMAT_VERSION } from "../../../src/store/sqlite/migrations.js";
import { Writer } from "../../../src/store/sqlite/writer.js";
import { startBroker } from "../../support/broker.js";
import { newFile } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { consumerApi } from "../../support/features/consumers.js";
import { scrape } from "../../support/features/metrics.js";
import { history } from "../../support/reading.js";
import { findOnPath, requireTool } from "../../support/tools.js";
import { MiB, publishBulk, replicatedLog } from "./support.js";

beforeEach((context) => requireTool(context, "litestream", findOnPath("litestream")));

const REPLACED = expect.objectContaining({ reason: "LOG_REPLACED" });
const queryFile = (path: string, query: string) => withConnection(path, {}, (db) => db.prepare(query).pluck().all());

function restoredCopy(log) {
  const { db } = newFile();
  log.restoreTo(db);
  return db;
}

/** Resolves to a restored copy, once one has this message. */
async function copyWith(log, id: string) {
  let copy: string;
  await eventually(() => {
    copy = restoredCopy(log);
    return queryFile(copy, `SELECT count(*) FROM messages WHERE id = ${id}`);
  }).toEqual([1]);
  return copy;
}

async function gapOnOpening(db: string) {
  const { http } = await startBroker({ db, report() {} });
  return (await consumerApi(http).get()).lastGap;
}

test("under full load no publish fails, the WAL keeps starting over, and the replica is whole, also after shrinking", async () => {
  const log = replicatedLog();
  const broker = await log.start();
  const client = broker.connect();
  const ids = await publishBulk(client, 128);
  // It is about 20 MiB, unless a busy machine makes Litestream miss its turn.
  expect(log.walBytes()).toBeLessThan(96 * MiB);
  const whole = await copyWith(log, ids.toSorted().at(-1));
  expect(queryFile(whole, "PRAGMA integrity_check")).toEqual(["ok"]);
  expect(queryFile(whole, "SELECT CAST(id AS TEXT) FROM messages ORDER BY id")).toEqual(ids.toSorted());

  const kept = await client.publish({ topic: "kept" });
  await client.run('mutation { deleteTopic(name: "bulk") }');
  await eventually(() => queryFile(log.db, "PRAGMA page_count")[0] * 8192).toBeLessThan(32 * MiB);
  // The file is cut at a checkpoint, and these bring one about.
  await publishBulk(client, 20);
  await eventually(() => statSync(log.db).size).toBeLessThan(64 * MiB);
  expect(await broker.kill("SIGTERM")).toMatchObject({ code: 0, stdout: expect.stringContaining("has stopped") });
  const shrunk = await copyWith(log, kept);
  expect(queryFile(shrunk, "PRAGMA integrity_check")).toEqual(["ok"]);
  expect(queryFile(shrunk, "SELECT count(*) FROM messages")).toEqual([20 * 4 * 32 + 1]);
}, 180_000);

test("each snapshot that Litestream makes under load is whole", async () => {
  const log = replicatedLog("snapshot: { interval: 1s }\n");
  const broker = await log.start();
  const client = broker.connect();
  const folder = join(log.replica, "ltx", "9");
  const snapshots = () => (existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".ltx")) : []);
  const ids: string[] = [];
  while (snapshots().length < 6) ids.push(...(await publishBulk(client, 8)));
  await broker.kill("SIGTERM");

  // A restore starts from the newest snapshot that is left.
  for (const name of snapshots().toSorted().toReversed()) {
    const copy = restoredCopy(log);
    expect(queryFile(copy, "PRAGMA integrity_check(3)"), name).toEqual(["ok"]);
    expect(queryFile(copy, "SELECT CAST(id AS TEXT) FROM messages ORDER BY id"), name).toEqual(ids.toSorted());
    for (const path of [copy, join(folder, name)]) rmSync(path);
  }
}, 300_000);

test("Litestream's checkpoints finish only while the writer waits, and a WAL that was once long is cut", async () => {
  const log = replicatedLog();
  const { lock } = openDatabaseFile(log.db);
  log.spawnLitestreamAlone();
  const socket = new ControlSocket(log.db);
  await eventually(() => socket.sync().then(() => true)).toBe(true);
  const writer = new Writer({ path: log.db, reserveBytes: 1, litestreamPath: log.db });
  const db = new Database(log.db).exec("CREATE TABLE filler (bytes BLOB)");
  onTestFinished(async () => {
    db.close();
    await writer.close();
    lock.release();
  });
  const fill = (mebibytes: number) => db.exec(`INSERT INTO filler VALUES (zeroblob(${mebibytes * MiB}))`);
  const walPages = () => db.pragma("wal_checkpoint(NOOP)")[0].log;
  const upkeep = () => eventually(() => writer.upkeep(0).then(walPages)).toBeLessThan(2000);

  fill(70);
  await socket.sync();
  expect(walPages()).toBeGreaterThan(2000);
  await upkeep();
  fill(17);
  await upkeep();
  expect(log.walBytes()).toBe(64 * MiB);
  const sizes = () => queryFile(restoredCopy(log), "SELECT length(bytes) FROM filler");
  await eventually(sizes).toEqual([70 * MiB, 17 * MiB]);
});

test("a start on an empty disk restores first, and readers and consumers are told of the gap", async () => {
  const log = replicatedLog();
  const first = await log.start();
  await first.put({ topics: ["t"] });
  const kept = await first.http.publish({ topic: "t", payload: "kept" });
  await first.kill("SIGTERM");
  // The replica ends with a clean stop, and gets nothing of the next run.
  const second = await log.start({ LITESTREAM_REPLICA_URL: "file:///dev/null/unreachable" });
  const lost = await second.http.publish({ topic: "t", payload: "lost" });
  await second.killBoth();
  log.loseDisk();

  const third = await log.start();
  const gap = { afterId: kept, throughId: await third.http.run("{ head }"), reason: "LOG_REPLACED" };
  expect(await third.pullResult()).toMatchObject({ gap, deliveries: [{ message: { id: kept } }] });
  expect(await history(third.http, { lastMessageId: lost })).toMatchObject({ gap: { ...gap, afterId: lost } });
  expect(readdirSync(log.data).filter((name) => /download|partial/.test(name))).toEqual([]);
  await copyWith(log, await third.http.publish({ topic: "t" }));
});

test("a restore by Litestream alone is a gap, and a kill, a moved file and a whole backup are none", async () => {
  const log = replicatedLog();
  const first = await log.start();
  await first.put({ topics: ["t"] });
  expect(await gapOnOpening(await copyWith(log, await first.http.publish({ topic: "t" })))).toEqual(REPLACED);
  const last = await first.http.publish({ topic: "t" });
  await first.killBoth();

  const second = await log.start();
  expect(await log.spawn().exited).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });
  await new ControlSocket(log.db).sync();
  expect(await second.get()).toMatchObject({ lastGap: null, backlog: 2 });
  const { db: file } = newFile();
  expect(backUp({ db: log.db, file, force: false })).toMatchObject({ messages: 2 });
  expect(() => restore({ db: log.db, file, force: true, now: 0 })).toThrow("a broker is using");
  await second.kill("SIGTERM");
  await copyWith(log, last);

  const { db: moved } = newFile();
  copyFileSync(log.db, moved);
  expect(await gapOnOpening(moved)).toBeNull();

  restore({ db: log.db, file, force: true, now: 0 });
  const third = await log.start();
  expect(await third.get()).toMatchObject({ lastGap: null, backlog: 2 });
  const copy = await copyWith(log, await third.http.publish({ topic: "t" }));
  expect(queryFile(copy, "PRAGMA integrity_check")).toEqual(["ok"]);
});

test("a file of a released format is upgraded under Litestream, and a replica that cannot be used starts no new log", async () => {
  const log = replicatedLog();
  new Database(log.db).exec(readFileSync("test/store/sqlite/fixtures/format-5.sql", "utf8")).close();
  const [count] = queryFile(log.db, "SELECT count(*) FROM messages");
  const broker = await log.start();
  const copy = await copyWith(log, await broker.http.publish({ topic: "t" }));
  expect(queryFile(copy, "PRAGMA user_version")).toEqual([FORMAT_VERSION]);
  expect(queryFile(copy, "SELECT count(*) FROM messages")).toEqual([count + 1]);
  await broker.http.publish({ topic: "t" });
  await broker.kill("SIGTERM");
  log.loseDisk();

  const refusal = async (more = {}) => {
    const { code, stderr } = await log.spawn(more).exited;
    expect([code, existsSync(log.db)]).toEqual([1, false]);
    return stderr;
  };
  expect(await refusal({ LITESTREAM_REPLICA_URL: `file://${log.replica}-unmounted` })).toContain("does not exist");
  renameSync(join(log.replica, "ltx"), join(log.replica, "away"));
  writeFileSync(join(log.replica, "ltx"), "in the way");
  expect(await refusal()).toContain("cannot be read");
  rmSync(join(log.replica, "ltx"));
  renameSync(join(log.replica, "away"), join(log.replica, "ltx"));
  for (const name of readdirSync(log.replica, { recursive: true })) {
    if (name.includes("0000000000000001-")) rmSync(join(log.replica, name));
  }
  expect(await refusal()).toContain("cannot be restored");
  rmSync(join(log.replica, "ltx"), { recursive: true });
  writeFileSync(`${log.db}-wal`, "commits");
  expect(await refusal()).toContain("log.db-wal is left of an earlier log");
  rmSync(`${log.db}-wal`);
  mkdirSync(join(log.data, ".log.db-litestream"));
  expect(await refusal()).toContain(".log.db-litestream is left of an earlier log");
});

test("the broker goes on when the replica cannot be written and when Litestream dies, and says so", async () => {
  const log = replicatedLog();
  const broker = await log.start();
  const client = broker.connect();
  await copyWith(log, await client.publish({ topic: "t" }));
  expect(await scrape(broker.url)).toMatchObject({ tailwater_replica_behind: 0 });

  const notices: string[] = [];
  const watch = new ReplicaWatch(new ControlSocket(log.db), (notice) => notices.push(notice));
  onTestFinished(() => watch.close());
  renameSync(log.replica, `${log.replica}-away`);
  writeFileSync(log.replica, "in the way", { flag: "wx" });
  await publishBulk(client, 10);
  await new ControlSocket(log.db).sync();
  const failingSince = Date.now();
  await publishBulk(client, 10);
  await watch.check(failingSince + 15_001);
  expect(notices).toEqual([expect.stringContaining("seconds behind")]);

  broker.child.kill("SIGKILL");
  await publishBulk(client, 40);
  expect(log.walBytes()).toBeLessThan(32 * MiB);
  await eventually(() => broker.output.stdout + broker.output.stderr).toContain("Litestream is not replicating");
  await eventually(() => scrape(broker.url)).toMatchObject({ tailwater_replica_behind: 1 });
  await broker.killBoth();

  rmSync(log.replica);
  renameSync(`${log.replica}-away`, log.replica);
  const copy = await copyWith(log, await (await log.start()).http.publish({ topic: "t" }));
  expect(queryFile(copy, "PRAGMA integrity_check")).toEqual(["ok"]);
  expect(queryFile(copy, "SELECT count(*) FROM messages")).toEqual([60 * 4 * 32 + 2]);
  await eventually(() => watch.check(Date.now()).then(() => notices.at(-1))).toContain("replicating the log again");
}, 180_000);
