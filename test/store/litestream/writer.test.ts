import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { openDatabaseFile, withConnection } from "../../../src/store/sqlite/database-file.js";
import { socketPathOf } from "../../../src/store/sqlite/litestream/control-socket.js";
import { isSameFileId } from "../../../src/store/sqlite/litestream/replicated-file.js";
import { Writer } from "../../../src/store/sqlite/writer.js";
import { newFile } from "../../support/database.js";

test("a Litestream that does not answer holds up one commit, and not each that follows", async () => {
  const { db: path } = newFile();
  const { lock } = openDatabaseFile(path);
  const silent = createServer().listen(socketPathOf(path));
  await once(silent, "listening");
  const writer = new Writer({ path, reserveBytes: 1, litestreamPath: path });
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(async () => {
    vi.useRealTimers();
    silent.close().closeAllConnections();
    await writer.close();
    lock.release();
  });
  const upkeepWaits = async () => {
    const upkeep = writer.upkeep(0);
    const timers = vi.getTimerCount();
    await vi.runAllTimersAsync();
    await upkeep;
    return timers > 0;
  };

  // Litestream does this at its start, and then copies the whole database.
  withConnection(path, {}, (db) => db.exec("CREATE TABLE _litestream_seq (id)"));
  expect([await upkeepWaits(), await upkeepWaits()]).toEqual([true, false]);
});

test.each([
  ["12:500", "12:500", true],
  ["12:500", "99:500", true],
  ["12:500", "12:900", false],
  ["12", "12:500", true],
  ["12:500", "1", false],
  ["12", "13", false],
])("the file ids %s and %s name one file: %s", (a, b, isSame) => {
  expect(isSameFileId(a, b)).toBe(isSame);
});
