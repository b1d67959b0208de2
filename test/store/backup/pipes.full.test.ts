import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { backUp } from "../../../src/store/backup/backup.js";
import { restore } from "../../../src/store/backup/restore.js";
import { startBroker } from "../../support/broker.js";
import { newFile } from "../../support/database.js";
import { consumerApi } from "../../support/features/consumers.js";
import { COMMAND, spawnCommand, spawnProgram } from "../../support/process.js";
import { numbered } from "../../support/reading.js";
import { findOnPath, requireTool } from "../../support/tools.js";

const TAILWATER = `"${process.execPath}" "${COMMAND}"`;
const shell = (line: string, wrapper = []) => spawnProgram([...wrapper, "bash", "-o", "pipefail", "-c", line]).exited;

async function runningLog() {
  const { db } = newFile();
  const broker = await startBroker({ db });
  await consumerApi(broker.http).put({ topics: [">"] });
  await broker.http.publishAll(numbered(200));
  return { db, ...broker };
}

test("a backup goes through pipes into a restore, with only the two data folders writable", async (context) => {
  requireTool(context, "bwrap", findOnPath("bwrap"));
  const [{ db }, { db: target }] = [await runningLog(), newFile()];
  const before = readdirSync(dirname(db));
  const writable = [db, target].flatMap((path) => ["--bind", dirname(path), dirname(path)]);
  const { code, stdout, stderr } = await shell(
    `${TAILWATER} backup --json --db "${db}" - | gzip | gunzip | ${TAILWATER} restore --db "${target}" -`,
    ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", ...writable],
  );
  expect([code, stdout]).toEqual([0, expect.stringContaining("Restored 200 messages")]);
  expect(JSON.parse(stderr)).toMatchObject({ messages: 200 });
  expect(readdirSync(dirname(db))).toEqual(before);
  expect(await consumerApi((await startBroker({ db: target })).http).get()).toMatchObject({
    backlog: 200,
    lastGap: { reason: "LOG_REPLACED" },
  });
});

test("a pipe that closes early fails both commands, and leaves no file", async () => {
  const [{ db }, { db: target }] = [await runningLog(), newFile()];
  const before = readdirSync(dirname(db));
  const { stderr } = await shell(
    `(${TAILWATER} backup --db "${db}" -; echo "exit $?" >&2) | head -c 65536 |
      (${TAILWATER} restore --db "${target}" -; echo "exit $?" >&2)`,
  );
  expect(stderr.trim().split("\n").sort()).toEqual([
    "exit 1",
    "exit 1",
    expect.stringMatching(/Cannot back up .* to stdout: the pipe was closed/),
    expect.stringMatching(/Cannot restore stdin .* it is damaged/),
  ]);
  expect([readdirSync(dirname(db)), readdirSync(dirname(target))]).toEqual([before, []]);
});

test("an empty stdin, as from a download that failed, replaces nothing", async () => {
  const { db, stop } = await runningLog();
  await stop();
  const before = readFileSync(db);
  const { code, stderr } = await shell(`true | ${TAILWATER} restore --force --db "${db}" -`);
  expect([code, stderr]).toEqual([1, expect.stringContaining("not a Tailwater database")]);
  expect(readFileSync(db).equals(before)).toBe(true);
});

test.for(["backup", "restore"])("%s refuses a terminal", async (command, context) => {
  requireTool(context, "python3", findOnPath("python3"));
  const wrapper = [
    "python3",
    "-c",
    "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))",
  ];
  const { code, stdout } = await spawnCommand([command, "--db", newFile().db, "-"], { wrapper }).exited;
  expect([code, stdout]).toEqual([1, expect.stringContaining("a file or a pipe")]);
});

test("--move makes the backup itself the database, and leaves one that is damaged", async () => {
  const [{ db }, { db: file }, { db: target }] = [await runningLog(), newFile(), newFile()];
  backUp({ db, file, force: false });
  const [whole, { ino }] = [readFileSync(file), statSync(file)];
  const request = { db: target, file, force: false, move: true, now: 0 };
  writeFileSync(file, whole.subarray(0, 65536));
  expect(() => restore(request)).toThrow("damaged");
  expect(statSync(file).size).toBe(65536);

  writeFileSync(file, whole);
  expect(restore(request)).toMatchObject({ messages: 200 });
  expect([statSync(target).ino, existsSync(file)]).toEqual([ino, false]);
});

test("--move does not take the file of a running broker", async () => {
  const [{ db: file, http }, { db }] = [await runningLog(), newFile()];
  const before = readdirSync(dirname(file));
  expect(() => restore({ db, file, force: false, move: true, now: 0 })).toThrow("a broker is using the file to move");
  expect([readdirSync(dirname(file)), existsSync(db)]).toEqual([before, false]);
  await http.publish({ topic: "t" });
});
