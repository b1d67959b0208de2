import { readFileSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { openDatabaseFile } from "../../../src/store/sqlite/database-file.js";
import { Writer } from "../../../src/store/sqlite/writer.js";
import { newFile } from "../../support/database.js";

const MiB = 2 ** 20;

/** A writer whose time the test moves, and a second connection that fills and empties a table of its own. */
function setUp(path = newFile().db) {
  const { lock } = openDatabaseFile(path);
  const writer = new Writer({ path, reserveBytes: 1 });
  const db = new Database(path).exec("CREATE TABLE filler (bytes BLOB)");
  let now = 0;
  const close = async () => {
    if (!db.open) return;
    db.close();
    await writer.close();
    lock.release();
  };
  onTestFinished(close);
  return {
    db,
    close,
    mebibytes: () => Math.floor(statSync(path).size / MiB),
    add(mebibytes: number) {
      for (let n = 0; n < mebibytes; n++) db.exec(`INSERT INTO filler VALUES (zeroblob(${MiB}))`);
      db.pragma("wal_checkpoint(TRUNCATE)");
    },
    removeOldest: (mebibytes: number) =>
      db.exec(`DELETE FROM filler WHERE rowid IN (SELECT rowid FROM filler ORDER BY rowid LIMIT ${mebibytes})`),
    /** Gives the most pages that one step released. */
    async pass(seconds: number) {
      let most = 0;
      for (const endAt = now + seconds * 1000; now < endAt; now += 100) {
        const before = db.pragma("page_count", { simple: true });
        await writer.upkeep(now);
        most = Math.max(most, before - db.pragma("page_count", { simple: true }));
      }
      return most;
    },
  };
}

test("space that stays free is given back in bounded steps, and kept once the log has needed it again", async () => {
  const { db, add, removeOldest, pass, mebibytes } = setUp();
  add(24);
  removeOldest(22);
  await pass(9);
  expect(mebibytes()).toBe(24);
  expect(await pass(300)).toBeLessThanOrEqual(520);
  expect(mebibytes()).toBe(2);
  expect(db.pragma("integrity_check", { simple: true })).toBe("ok");

  for (let cycle = 0; cycle < 2; cycle++) {
    add(22);
    await pass(1);
    removeOldest(22);
    expect(await pass(300)).toBe(0);
  }
  await pass(1500);
  expect(mebibytes()).toBe(2);
});

test("shrinking waits for a long read, such as a backup, rather than fill the disk with its write-ahead log", async () => {
  const { db, removeOldest, pass, mebibytes } = setUp();
  const reader = new Database(db.name).exec("BEGIN; SELECT 1 FROM log");
  onTestFinished(() => void reader.close());
  db.exec(`INSERT INTO filler VALUES (zeroblob(${33 * MiB}))`);
  removeOldest(1);
  expect(await pass(12)).toBe(0);
  reader.close();
  expect(await pass(300)).toBeGreaterThan(0);
  expect(mebibytes()).toBe(0);
});

test("a log that deletes as much as it adds keeps its size", async () => {
  const { add, removeOldest, pass } = setUp();
  add(20);
  for (let cycle = 0; cycle < 3; cycle++) {
    removeOldest(18);
    expect(await pass(8)).toBe(0);
    add(18);
    expect(await pass(2)).toBe(0);
  }
  removeOldest(4);
  expect(await pass(60)).toBe(0);
});

test("a file of a released format keeps its size until it has been backed up and restored", async () => {
  const [{ db }, { db: file }] = [newFile(), newFile()];
  new Database(db).exec(readFileSync(new URL("fixtures/format-5.sql", import.meta.url), "utf8")).close();
  const sizeAfterDeleting = async () => {
    const log = setUp(db);
    log.add(20);
    log.db.exec("DROP TABLE filler");
    await log.pass(300);
    await log.close();
    return log.mebibytes();
  };
  expect(await sizeAfterDeleting()).toBe(20);
  backUp({ db, file, force: false });
  restore({ db, file, force: true, now: 0 });
  expect(await sizeAfterDeleting()).toBe(0);
});
