import { expect, test, vi } from "vitest";
import { hasReaders, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { allPages, history, idsOf, messagesOf, numbered, payloadsOf } from "../../support/reading.js";

const payloadsByPage = (list) => list.map((page) => payloadsOf(page.messages));
const payloadsIn = async (client, args) => payloadsOf(messagesOf(await allPages(client, args)));

test("an empty log gives an empty page at its head", async () => {
  const { http } = await startBroker();
  const head = await http.run("{ head }");
  for (const newestFirst of [false, true]) {
    const page = { messages: [], lastMessageId: head, hasMore: false, head, gap: null };
    expect(await history(http, { newestFirst })).toEqual(page);
  }
});

test("pages go forwards from the oldest or backwards from the newest, and the last says that it is", async () => {
  const { http } = await startBroker();
  await http.publishAll(numbered(4));
  expect(payloadsByPage(await allPages(http, { limit: 3 }))).toEqual([[0, 1, 2], [3]]);
  expect(payloadsByPage(await allPages(http, { limit: 3, newestFirst: true }))).toEqual([[3, 2, 1], [0]]);
  for (const newestFirst of [false, true]) expect(await allPages(http, { limit: 4, newestFirst })).toHaveLength(1);
});

test("lastMessageId and before both leave out the message that they name", async () => {
  const { http } = await startBroker();
  const ids = await http.publishAll(numbered(5));
  const range = { lastMessageId: ids[0], before: ids[4], limit: 2 };
  expect(await payloadsIn(http, range)).toEqual([1, 2, 3]);
  expect(await payloadsIn(http, { ...range, newestFirst: true })).toEqual([3, 2, 1]);
  expect(await payloadsIn(http, { before: "0" })).toEqual([]);
  expect(await payloadsIn(http, { lastMessageId: ids[3], before: ids[1] })).toEqual([]);
});

test("a read that stops before the head of a restarted broker gives a position with no gap after it", async () => {
  const database = newDatabase();
  const first = await startBroker(database);
  await first.http.publish({ topic: "t", payload: "old" });
  await first.stop();
  const { http } = await startBroker(database);
  const before = await http.run("{ head }");
  await http.publish({ topic: "t", payload: "new" });

  const page = await history(http, { before });

  expect(page).toMatchObject({ messages: [{ payload: "old" }], hasMore: false });
  const rest = await history(http, { lastMessageId: page.lastMessageId });
  expect(rest).toMatchObject({ messages: [{ payload: "new" }], gap: null });
});

test("since is inclusive, until is exclusive, and the later of since and lastMessageId wins", async () => {
  const clock = new TestClock();
  const { http } = await startBroker({ clock });
  const start = clock.now();
  const ids = [];
  for (const input of numbered(5)) {
    ids.push(await http.publish(input));
    clock.advance(1000);
  }
  const range = { since: "2030-01-01T01:00:01+01:00", until: start + 3000 };

  expect(await payloadsIn(http, range)).toEqual([1, 2]);
  expect(await payloadsIn(http, { ...range, newestFirst: true })).toEqual([2, 1]);
  expect(await payloadsIn(http, { since: start + 1001, until: start + 3001 })).toEqual([2, 3]);
  expect(await payloadsIn(http, { since: start + 3000, lastMessageId: ids[0] })).toEqual([3, 4]);
  expect(await payloadsIn(http, { since: start, lastMessageId: ids[3] })).toEqual([4]);
  expect(await payloadsIn(http, { since: start + 9000 })).toEqual([]);
});

test("an explicit null means the default", async () => {
  const { http } = await startBroker();
  await http.publishAll(numbered(101));
  const names = ["filter", "lastMessageId", "since", "until", "before", "newestFirst", "limit", "wait"];
  const page = await history(http);

  expect(payloadsOf(page.messages)).toEqual(payloadsOf(numbered(100)));
  expect(await history(http, Object.fromEntries(names.map((name) => [name, null])))).toEqual(page);
  const inline = `history(topics: ["t"], ${names.map((name) => `${name}: null`)}) { lastMessageId }`;
  for (const query of [`{ ${inline} }`, `{ ${inline} head }`]) {
    expect(await http.run(query)).toEqual({ lastMessageId: page.lastMessageId });
  }
});

test.each([false, true])(
  "a page ends at its budget of bytes, and is never empty for want of room (newestFirst: %s)",
  async (newestFirst) => {
    const { http } = await startBroker({ maxPageBytes: 10_000 });
    const sizes = [6000, 6000, 50_000, 6000];
    if (newestFirst) sizes.reverse();
    const ids = await http.publishAll(sizes.map((size) => ({ topic: "t", payload: "x".repeat(size) })));

    const found = (await allPages(http, { newestFirst })).map((page) => idsOf(page.messages));

    if (newestFirst) ids.reverse();
    expect(found).toEqual([ids.slice(0, 2), [ids[2]], ids.slice(3)]);
  },
);

test.each([false, true])("a sparse filter moves on over what it skipped (newestFirst: %s)", async (newestFirst) => {
  const { http } = await startBroker();
  await http.publishAll(numbered(20_000));

  const found = await allPages(http, { filter: { path: "payload", eq: 10_000 }, newestFirst });

  expect(payloadsOf(messagesOf(found))).toEqual([10_000]);
  expect(found[0]).toMatchObject({ messages: [], hasMore: true });
  const positions = found.map((page) => Number(page.lastMessageId));
  expect(positions).toEqual([...new Set(positions)].sort((a, b) => (newestFirst ? b - a : a - b)));
});

test.each([3, 128, 129, 300])(
  "wildcards find their messages among %d topics, in several runs of ids",
  async (count) => {
    const database = newDatabase();
    const inputs = [
      ...numbered(count, (index) => `a.${index}.${index % 2 ? "odd" : "even"}`),
      // Neighbours of "a." in byte order, and a stretch longer than one walk along the log.
      ...["a", "a-.x", "a/.x", "ab.x", "\u{10FFFF}.x"].map((topic) => ({ topic })),
      ...numbered(count === 300 ? 4500 : 10, () => "noise"),
    ];
    const log = [];
    let running = await startBroker(database);
    for (let run = 0; run < 2; run++) {
      const ids = await running.http.publishAll(inputs);
      log.push(...ids.map((id, index) => ({ id, topic: inputs[index].topic })));
      await running.stop();
      running = await startBroker(database);
    }

    for (const [topics, names] of [
      [["a.>"], /^a\./],
      [["a.*.odd"], /odd$/],
      [["*.x"], /\.x$/],
      [["a.*.even", "a.0.>", "ab.x"], /even$|^ab/],
    ]) {
      const expected = idsOf(log.filter(({ topic }) => names.test(topic)));
      for (const newestFirst of [false, true]) {
        const found = await allPages(running.http, { topics, newestFirst, limit: 150 });
        expect(idsOf(messagesOf(found))).toEqual(newestFirst ? expected.toReversed() : expected);
        expect(found.filter((page) => page.gap !== null)).toEqual([]);
      }
    }
  },
);

test.each(["HTTP", "WebSocket"])("over %s, a wait ends with the first message that matches", async (transport) => {
  const { http, connect, broker } = await startBroker({ clock: new TestClock() });
  const args = { topics: ["t"], filter: { path: "payload", eq: "wanted" }, wait: "30s" };
  const waiting = history(transport === "HTTP" ? http : connect(), args);
  await vi.waitUntil(() => hasReaders(broker), 30_000);

  await http.publish({ topic: "other", payload: "wanted" });
  await http.publish({ topic: "t", payload: "unwanted" });
  const id = await http.publish({ topic: "t", payload: "wanted" });

  expect(await waiting).toMatchObject({ messages: [{ id }], lastMessageId: id, hasMore: false });
  expect(hasReaders(broker)).toBe(false);
});

test("a wait lasts its whole time, then gives an empty page to go on from", async () => {
  const clock = new TestClock();
  const { http, broker } = await startBroker({ clock });
  const waiting = history(http, { wait: "5s" });
  await vi.waitUntil(() => hasReaders(broker), 30_000);

  clock.advance(4999);
  const head = await http.run("{ head }");
  expect(hasReaders(broker)).toBe(true);
  clock.advance(1);

  expect(await waiting).toEqual({ messages: [], lastMessageId: head, hasMore: false, head, gap: null });
});

test("there is no wait when a message is there, or none can come", async () => {
  const clock = new TestClock();
  const { http } = await startBroker({ clock });
  const id = await http.publish({ topic: "t" });
  expect(idsOf((await history(http, { wait: "55s" })).messages)).toEqual([id]);
  clock.advance(1);
  for (const end of [{ before: id }, { until: clock.now() }]) {
    expect(await history(http, { topics: ["quiet"], wait: "55s", ...end })).toMatchObject({ messages: [] });
  }
});
