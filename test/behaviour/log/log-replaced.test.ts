import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { allPages, failure, history, messages, numbered, pages, payloadsOf } from "../../support/reading.js";

/** A new log that holds 0 and 1, and a position from the one that it replaced a minute later. */
async function setUp() {
  const clock = new TestClock();
  const old = await startBroker({ clock });
  const lastMessageId = await old.http.publish({ topic: "t" });
  await old.stop();
  clock.advance(60_000);
  const socket = (await startBroker({ clock })).connect();
  const gap = { afterId: lastMessageId, throughId: await socket.run("{ head }"), reason: "LOG_REPLACED" };
  await socket.publishAll(numbered(2));
  return { clock, socket, lastMessageId, gap };
}

test("history reports a replaced log once, on the page next to the gap", async () => {
  const { socket, lastMessageId, gap } = await setUp();
  expect(await allPages(socket, { lastMessageId, limit: 1 })).toMatchObject([
    { gap, messages: [{ payload: 0 }] },
    { gap: null, messages: [{ payload: 1 }] },
  ]);
  expect(await allPages(socket, { lastMessageId, limit: 1, newestFirst: true })).toMatchObject([
    { gap: null, messages: [{ payload: 1 }] },
    { gap, messages: [{ payload: 0 }] },
  ]);
});

test("a gap is told without waiting for a message", async () => {
  const { socket, lastMessageId, gap } = await setUp();
  expect(await history(socket, { topics: ["quiet"], lastMessageId, wait: "55s" })).toMatchObject({ gap, messages: [] });
  expect(await messages(socket, { topics: ["quiet"], lastMessageId }).ended()).toMatchObject([{ extensions: { gap } }]);
});

test("pages reports a replaced log on its first page, and goes on", async () => {
  const { socket, lastMessageId, gap } = await setUp();
  expect(await pages(socket, { lastMessageId, limit: 1 }).take(2)).toMatchObject([
    { gap, messages: [{ payload: 0 }] },
    { gap: null, messages: [{ payload: 1 }] },
  ]);
});

test.each([{}, { onGap: null }, { onGap: "FAIL" }])(
  "with %j, messages ends at a replaced log and says where to go on",
  async (args) => {
    const { socket, lastMessageId, gap } = await setUp();
    const inbox = messages(socket, { lastMessageId, ...args });

    expect(await inbox.ended()).toMatchObject([
      { message: expect.stringContaining(`lastMessageId "${gap.throughId}"`), extensions: { code: "GAP", gap } },
    ]);
    expect(inbox.items).toEqual([]);
    expect(payloadsOf(await messages(socket, { lastMessageId: gap.throughId }).take(2))).toEqual([0, 1]);
  },
);

test("with onGap SKIP, messages goes on in the new log", async () => {
  const { socket, lastMessageId } = await setUp();
  expect(payloadsOf(await messages(socket, { lastMessageId, onGap: "SKIP" }).take(2))).toEqual([0, 1]);
});

test("a reader is owed nothing from the old log if it starts from 0, or since the new one began", async () => {
  const { clock, socket, lastMessageId, gap } = await setUp();
  expect(await history(socket, { lastMessageId: "0" })).toMatchObject({ gap: null });
  expect(await history(socket, { lastMessageId, since: clock.now() })).toMatchObject({ gap: null });
  expect(await history(socket, { lastMessageId, since: clock.now() - 1 })).toMatchObject({ gap });
});

test("a restart is no gap, but a position between two runs of ids is", async () => {
  const clock = new TestClock();
  const settings = { ...newDatabase(), clock };
  const first = await startBroker(settings);
  const positions = [await first.http.run("{ head }"), await first.http.publish({ topic: "t" })];
  await first.stop();
  clock.advance(1000);
  // Stands for the writes that a restore from backup has lost.
  const lost = await (await startBroker({ clock })).http.publish({ topic: "t" });
  clock.advance(1000);
  const { http } = await startBroker(settings);

  for (const lastMessageId of positions) expect(await history(http, { lastMessageId })).toMatchObject({ gap: null });
  expect((await history(http, { lastMessageId: lost })).gap).toEqual({
    afterId: lost,
    throughId: await http.run("{ head }"),
    reason: "LOG_REPLACED",
  });
});

test("a position beyond the head is refused by every way of reading", async () => {
  const { socket } = await setUp();
  const beyond = String(Number(await socket.run("{ head }")) + 1);
  for (const name of ["lastMessageId", "before"]) {
    await expect(history(socket, { [name]: beyond })).rejects.toMatchObject(
      failure("BAD_USER_INPUT", new RegExp(`^${name} ${beyond} is beyond the head`)),
    );
  }
  for (const subscribe of [messages, pages]) {
    expect(await subscribe(socket, { lastMessageId: beyond }).ended()).toMatchObject([
      { message: expect.stringContaining("beyond the head"), extensions: { code: "BAD_USER_INPUT" } },
    ]);
  }
});
