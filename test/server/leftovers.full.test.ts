import { randomUUID } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { hasReaders, startBroker } from "../support/broker.js";
import { TestClock } from "../support/clock.js";
import { newFolder } from "../support/database.js";
import { spawnMeasuredBroker } from "../support/limits/memory.js";
import { rawSocket } from "../support/transports/raw-socket.js";

// With until, each subscription also has a timer.
const PAGES = `subscription ($topic: String!) { pages(topics: [$topic], until: "2999-01-01T00:00:00Z") { hasMore } }`;
const SOCKETS_AT_ONCE = 25;

/** Opens and leaves `perSocket` subscriptions on each socket. Every other one is left before it has started. */
async function comeAndGo(url: string, leaveBy: string, { sockets, perSocket }) {
  const visit = async () => {
    const client = await rawSocket(url);
    const ids = Array.from({ length: perSocket }, () => randomUUID());
    const start = (id) => client.start(id, PAGES, { topic: `silent.${id}.*` });
    const early = ids.slice(0, perSocket / 2);
    for (const id of early) start(id);
    await client.frames.take(early.length);
    for (const id of ids.slice(early.length)) start(id);
    if (leaveBy === "complete") for (const id of ids) client.send({ id, type: "complete" });
    client.socket.close();
    await client.closed;
  };
  for (let done = 0; done < sockets; done += SOCKETS_AT_ONCE) {
    await Promise.all(Array.from({ length: SOCKETS_AT_ONCE }, visit));
  }
}

function countRecords(path: string) {
  const db = new Database(path, { readonly: true });
  try {
    return db.prepare("SELECT count(*) FROM bookmarks").pluck().get();
  } finally {
    db.close();
  }
}

test.each([
  ["complete", 0],
  ["closing the socket", 2000],
])("thousands of subscriptions left by %s leave no reader, timer or lasting record", async (leaveBy, kept) => {
  const clock = new TestClock();
  const db = join(newFolder(), "test.db");
  const { url, broker, http } = await startBroker({ clock, db });
  const timers = clock.timerCount;

  await comeAndGo(url, leaveBy, { sockets: 50, perSocket: 40 });
  await http.publish({ topic: "elsewhere" });
  const leftovers = () => ({ hasReaders: hasReaders(broker), timers: clock.timerCount, records: countRecords(db) });
  await expect.poll(leftovers, { timeout: 20_000 }).toEqual({ hasReaders: false, timers, records: kept });

  clock.step(broker.settings.resumeWindow);
  await broker.cleanup.run();
  expect(countRecords(db)).toBe(0);
});

test("thousands of subscriptions and sockets that have gone leave nothing on the heap", async () => {
  const { url, http, liveBytes } = await spawnMeasuredBroker();
  const afterCycles = async (sockets: number) => {
    for (const leaveBy of ["complete", "closing"]) await comeAndGo(url, leaveBy, { sockets, perSocket: 10 });
    await http.publish({ topic: "elsewhere" });
    return liveBytes();
  };
  const warm = await afterCycles(150);
  // 100 bytes for each of these 10,000 subscriptions, or 1,000 for each socket, would be too much.
  expect((await afterCycles(500)) - warm).toBeLessThan(1_000_000);
});
