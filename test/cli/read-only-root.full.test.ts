import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { newFile } from "../support/database.js";
import { spawnBroker, spawnCommand } from "../support/process.js";
import { findOnPath, requireTool } from "../support/tools.js";

const MESSAGES = 40_000;

test("with only the data folder writable, a large old log is upgraded, backed up and restored", async (context) => {
  requireTool(context, "bwrap", findOnPath("bwrap"));
  const { db } = newFile();
  const folder = dirname(db);
  const old = new Database(db);
  old.exec(readFileSync("test/store/sqlite/fixtures/format-1.sql", "utf8"));
  const columns = old.prepare("SELECT name FROM pragma_table_info('messages') WHERE name != 'id'").pluck().all();
  const values = columns.map((name) => (name === "key" ? "hex(randomblob(300))" : name));
  // So many long keys that an index of them is sorted in files.
  old.exec(`
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${MESSAGES})
    INSERT INTO messages (id, ${columns}) SELECT n, ${values} FROM numbers, (SELECT * FROM messages LIMIT 1)`);
  old.close();

  const root = "--ro-bind / / --dev /dev --chdir / --die-with-parent".split(" ");
  const options = { wrapper: ["bwrap", ...root, "--bind", folder, folder] };
  const broker = await spawnBroker({ db }, options);
  const id = await broker.http.publish({ topic: "orders" });
  const [backup, restored] = ["backup.db", "restored.db"].map((name) => join(folder, name));
  expect(await spawnCommand(["backup", "--db", db, backup], options).exited).toMatchObject({ code: 0 });
  expect(await spawnCommand(["restore", "--db", restored, backup], options).exited).toMatchObject({ code: 0 });
  const copy = new Database(restored);
  expect(String(copy.prepare("SELECT max(id) FROM messages").pluck().get())).toBe(id);
  copy.close();
});
