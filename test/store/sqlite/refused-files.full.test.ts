import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { caller, openBroker } from "../../support/broker.js";
import { newFolder } from "../../support/database.js";
import { spawnBroker, spawnCommand } from "../../support/process.js";

/** Root may write anywhere, unless it gives that right up. */
const BOUND_BY_PERMISSIONS =
  process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] : [];

/** The -shm file is only an index of the WAL, which any reader may rebuild. */
function contentsOf(folder: string) {
  const digest = (path) => createHash("sha256").update(fs.readFileSync(path)).digest("hex");
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .map((entry) => [entry.name, entry.isFile() && !entry.name.endsWith("-shm") && digest(join(folder, entry.name))]);
}

async function expectRefusal(folder: string, name: string, cause: RegExp, options = {}) {
  const before = contentsOf(folder);
  const command = spawnCommand(["serve", "--port", "0", "--db", join(folder, name)], options);
  command.child.stdout.once("data", () => command.kill());
  const { code, stdout, stderr } = await command.exited;
  expect({ code, stdout, lines: stderr.split("\n") }).toEqual({
    code: 1,
    stdout: "",
    lines: [expect.stringMatching(cause), ""],
  });
  expect(stderr).toContain(name);
  expect(contentsOf(folder)).toEqual(before);
}

async function ourDatabase(path: string) {
  const broker = await openBroker({ db: path });
  await broker.publish(caller(), { topic: "t", payload: "x".repeat(50_000) });
  await broker.close();
  return path;
}

const change = (path: string, sql: string) => new Database(path).exec(sql).close();

/** Leaves at `path` what a kill would have left of `source` just after `sql`. */
function crashAfter(source: string, sql: string, path: string, suffixes: string[]) {
  const db = new Database(source).exec(sql);
  for (const suffix of ["", ...suffixes]) fs.copyFileSync(source + suffix, path + suffix);
  db.close();
}

const elsewhere = () => join(newFolder(), "source.db");
const NOT_OURS = /is not a Tailwater database/;
const NEWER = /has format 9999.*Upgrade Tailwater/;
const IN_WAL_MODE = "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)";
const UPGRADE = "PRAGMA user_version = 9999";

test.each([
  ["a text file", NOT_OURS, (path) => fs.writeFileSync(path, "Dear diary\n")],
  ["another program's SQLite file", NOT_OURS, (path) => change(path, "CREATE TABLE notes (text)")],
  ["another program's SQLite file in WAL mode", NOT_OURS, (path) => change(path, IN_WAL_MODE)],
  ["another program's file with its WAL", NOT_OURS, (path) => crashAfter(elsewhere(), IN_WAL_MODE, path, ["-wal"])],
  [
    "another program's file with a lock file of its own",
    NOT_OURS,
    (path) => {
      fs.writeFileSync(path, "Dear diary\n");
      fs.writeFileSync(`${path}-lock`, "");
    },
  ],
  ["a newer format", NEWER, async (path) => change(await ourDatabase(path), UPGRADE)],
  [
    "a newer format that only the WAL tells of",
    NEWER,
    async (path) => crashAfter(await ourDatabase(elsewhere()), UPGRADE, path, ["-wal", "-shm"]),
  ],
  [
    "a newer format that only the WAL tells of, copied without its index",
    NEWER,
    async (path) => crashAfter(await ourDatabase(elsewhere()), UPGRADE, path, ["-wal"]),
  ],
  ["half of a database", /is damaged/, async (path) => fs.truncateSync(await ourDatabase(path), 20_480)],
  [
    "a database that is zeros after its first page",
    /is damaged/,
    async (path) => fs.writeFileSync(path, fs.readFileSync(await ourDatabase(path)).fill(0, 4096)),
  ],
  ["a folder", /is not a file/, (path) => fs.mkdirSync(path)],
])("%s is refused in one line, and left as it was", async (_, cause, create) => {
  const folder = newFolder();
  await create(join(folder, "test.db"));
  await expectRefusal(folder, "test.db", cause);
});

test("a path in a folder that does not exist is refused", async () => {
  await expectRefusal(newFolder(), "missing/test.db", /folder does not exist/);
});

test.each([
  ["folder", ".", 0o555],
  ["file", "test.db", 0o444],
])("a %s that may not be written is refused", async (_, name, mode) => {
  const folder = newFolder();
  await ourDatabase(join(folder, "test.db"));
  fs.chmodSync(join(folder, name), mode);
  onTestFinished(() => fs.chmodSync(folder, 0o700));
  await expectRefusal(folder, "test.db", /not writable/, { wrapper: BOUND_BY_PERMISSIONS });
});

test.each(["test.db", "link.db"])("a file that a broker opened as %s is refused under either name", async (name) => {
  const folder = newFolder();
  fs.symlinkSync("test.db", join(folder, "link.db"));
  const holder = await spawnBroker({ db: join(folder, name), cleanupInterval: "1h" });
  const id = await holder.http.publish({ topic: "t" });

  for (const other of ["test.db", "link.db"]) await expectRefusal(folder, other, /another broker is using it/);
  expect(await holder.http.publish({ topic: "t" })).toBe(String(Number(id) + 1));
});

test("an empty file becomes a new database", async () => {
  const db = join(newFolder(), "test.db");
  fs.writeFileSync(db, "");
  const broker = await openBroker({ db });
  expect(await broker.publish(caller(), { topic: "t" })).toMatchObject({ duplicate: false });
});
