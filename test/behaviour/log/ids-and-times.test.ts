import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { history, idsOf, numbered } from "../../support/reading.js";

function expectRising(ids) {
  expect(ids.map(Number).filter(Number.isSafeInteger).map(String)).toEqual(ids);
  expect(ids).toEqual([...new Set(ids)].sort((a, b) => a - b));
}

test("head is the position after everything committed, even in an empty log", async () => {
  const { http } = await startBroker();
  const start = await http.run("{ head }");
  const ids = await http.publishAll(numbered(2));
  const head = await http.run("{ head }");
  const later = await http.publish({ topic: "t" });

  expect(idsOf((await history(http, { lastMessageId: start })).messages)).toEqual([...ids, later]);
  expect(idsOf((await history(http, { lastMessageId: head })).messages)).toEqual([later]);
});

test("an id that no message has gives null", async () => {
  const { http } = await startBroker();
  const start = await http.run("{ head }");
  await http.publish({ topic: "t" });
  for (const id of ["0", start, String(Number.MAX_SAFE_INTEGER)]) {
    expect(await http.run("query ($id: ID!) { message(id: $id) { id } }", { id })).toBeNull();
  }
});

test("ids keep rising across restarts, whether the clock stands, steps back or moves on", async () => {
  const settings = { ...newDatabase(), clock: new TestClock() };
  const ids = [];
  for (const step of [0, 0, -3_600_000, 7_200_000]) {
    settings.clock.step(step);
    const { http, stop } = await startBroker(settings);
    ids.push(...(await http.publishAll(numbered(3))));
    expect(idsOf((await history(http)).messages)).toEqual(ids);
    await stop();
  }
  expectRising(ids);
});

test("a log that is made anew does not reuse the old one's ids", async () => {
  const ids = [];
  for (const database of [newDatabase(), newDatabase()]) {
    const { http, stop } = await startBroker(database);
    ids.push(...(await http.publishAll(numbered(1000))));
    await stop();
  }
  expectRising(ids);
});

test("createdAt never goes backwards when the clock does, even across a restart", async () => {
  const clock = new TestClock(Date.parse("2030-01-01T00:00:10Z"));
  const settings = { ...newDatabase(), clock };
  const before = await startBroker(settings);
  await before.http.publish({ topic: "t" });
  clock.step(-5000);
  await before.http.publish({ topic: "t" });
  await before.stop();
  const { http } = await startBroker(settings);
  await http.publish({ topic: "t" });
  clock.step(6000);
  await http.publish({ topic: "t" });

  expect((await history(http, {}, "messages { createdAt }")).messages).toEqual(
    [10, 10, 10, 11].map((seconds) => ({ createdAt: `2030-01-01T00:00:${seconds}.000Z` })),
  );
});
