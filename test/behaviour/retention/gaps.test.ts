import { expect, test } from "vitest";
import { newDatabase } from "../../support/database.js";
import { DAY, MINUTE, startRetention } from "../../support/features/retention.js";
import { allPages, history, messages, messagesOf, numbered, payloadsOf } from "../../support/reading.js";

const gapsOf = (pages) => pages.map(({ gap }) => gap);

/** The topic "t" has lost its first two messages, and older ones on "u" survive between and before them. */
async function withSurvivors() {
  const started = await startRetention({ maxMessages: 1 });
  const ids = await started.client.publishAll(numbered(5, (n) => "uuttt"[n]));
  return { ...started, gap: { afterId: started.start, throughId: ids[3], reason: "RETENTION" } };
}

test("a gap is told once, on the first page, and the survivors inside it are delivered", async () => {
  const { client, start, gap } = await withSurvivors();
  const pages = await allPages(client, { lastMessageId: start, limit: 1 });
  expect(gapsOf(pages)).toEqual([gap, null, null]);
  expect(payloadsOf(messagesOf(pages))).toEqual([0, 1, 4]);
});

test("a read from the newest message is told of a gap when it gets to the old end", async () => {
  const { client, start, gap } = await withSurvivors();
  const pages = await allPages(client, { topics: ["t"], lastMessageId: start, newestFirst: true });
  expect(gapsOf(pages)).toEqual([gap]);
});

test("messages fails at a gap and goes on from its throughId, or with SKIP gives the survivors", async () => {
  const { client, start, gap } = await withSurvivors();
  expect(await messages(client, { lastMessageId: start }).ended()).toMatchObject([
    { extensions: { code: "GAP", gap } },
  ]);
  expect(await messages(client, { lastMessageId: gap.throughId }).next()).toMatchObject({ payload: 4 });
  expect(payloadsOf(await messages(client, { lastMessageId: start, onGap: "SKIP" }).take(3))).toEqual([0, 1, 4]);
});

test('a read from "0" owes nothing that went before it began, on any page, but does owe what goes later', async () => {
  const { client, publish } = await withSurvivors();
  expect(gapsOf(await allPages(client, { lastMessageId: "0", limit: 1 }))).toEqual([null, null, null]);

  const { lastMessageId } = await history(client, { lastMessageId: "0", limit: 1 });
  await publish(5);
  expect((await history(client, { lastMessageId })).gap).toMatchObject({ reason: "RETENTION" });
});

test.each([
  ["only beyond it", "uuttt"],
  ["on both sides of it", "tuttt"],
])("a reader that stops at until and later goes on is told of all that was removed %s", async (_, topics) => {
  const { client, clock, start } = await startRetention({ maxMessages: 1 });
  const [first, ...later] = numbered(5, (n) => topics[n]);
  await client.publish(first);
  clock.advance(1);
  const ids = await client.publishAll(later);

  const early = await history(client, { lastMessageId: start, until: clock.now() });
  const rest = await history(client, { lastMessageId: early.lastMessageId });
  const gap = expect.objectContaining({ throughId: ids[2] });
  expect(gapsOf([early, rest])).toEqual(first.topic === "t" ? [gap, null] : [null, gap]);
});

test("a quiet topic is no gap, however old the position", async () => {
  const { client, publish, cleanUpAfter } = await startRetention();
  const lastMessageId = await client.publish({ topic: "quiet.a" });
  await publish(1);
  await cleanUpAfter(100 * DAY);
  for (const topics of [["quiet.a"], ["quiet.>"], ["*.a"], ["never"]]) {
    expect(await history(client, { topics, lastMessageId })).toMatchObject({ gap: null, messages: [] });
  }
});

test('a read from since is owed what was published since then, unless it also says "0"', async () => {
  const { client, clock, publish, cleanUpAfter } = await startRetention({ maxAge: "1m" });
  const since = clock.now();
  const [id] = await publish(1);
  await cleanUpAfter(MINUTE);
  await publish(2);
  expect(await history(client, { since })).toMatchObject({ gap: { throughId: id }, messages: [{ payload: 2 }] });
  expect((await history(client, { since: since + 1 })).gap).toBeNull();
  expect((await history(client, { since, lastMessageId: "0" })).gap).toBeNull();
});

test.each([
  ["a cap", { maxMessages: 1 }],
  ["maxAge", { maxAge: "2m" }],
  ["nothing else", {}],
])("a message whose ttl has passed is no gap when %s comes for it", async (_, policy) => {
  const { client, clock, start, publish, cleanUpAfter, topic } = await startRetention(policy);
  await client.publish({ topic: "t", ttl: "1m" });
  clock.advance(2 * MINUTE);
  await publish(1);
  await cleanUpAfter(1);
  expect(await topic()).toMatchObject({ messageCount: 1 });
  expect((await history(client, { lastMessageId: start })).gap).toBeNull();
});

test("compaction is no gap", async () => {
  const { client, start, cleanUpAfter } = await startRetention({ compact: true });
  await client.publishAll([1, 2].map((payload) => ({ topic: "t", key: "k", payload })));
  await cleanUpAfter(1);
  expect(await history(client, { lastMessageId: start })).toMatchObject({ gap: null, messages: [{ payload: 2 }] });
});

test("a log that has emptied still knows its gaps after a restart, and reuses no id", async () => {
  const database = newDatabase();
  const { clock, publish, cleanUpAfter, stop } = await startRetention(undefined, database);
  const [first, last] = await publish(1, 2);
  await cleanUpAfter(DAY);
  await stop();
  clock.step(-2 * DAY);

  const { client } = await startRetention(undefined, { ...database, clock });
  expect(await history(client, { lastMessageId: first, wait: "55s" })).toMatchObject({
    messages: [],
    gap: { afterId: first, throughId: last, reason: "RETENTION" },
  });
  expect((await history(client, { lastMessageId: last })).gap).toBeNull();
  expect(Number(await client.publish({ topic: "t" }))).toBeGreaterThan(Number(last));
});

test("a position that was given after removals shows that its log was recreated, and hides no later gap", async () => {
  const { client, clock, stop } = await withSurvivors();
  const { lastMessageId } = await history(client, { limit: 1 });
  await stop();
  clock.advance(MINUTE);

  const next = await startRetention({ maxMessages: 1 }, { clock });
  const [dropped] = await next.publish(1, 2);
  expect((await history(next.client, { lastMessageId })).gap).toMatchObject({
    throughId: dropped,
    reason: "LOG_REPLACED",
  });
});

test.each([
  ["few", (n) => `a.${n}`, "b.quiet"],
  ["too many", (n) => `${n}.a`, undefined],
])("marks that are folded under %s first segments stay bounded and miss no gap", async (_, topicOf, quiet) => {
  const { broker, client, start, cleanUpAfter } = await startRetention(undefined, { maxRemovalMarks: 3 });
  const ids = await client.publishAll([{ topic: "plain" }, ...numbered(1100, topicOf)]);
  await cleanUpAfter(DAY);

  const { reads } = broker.deps.store;
  const query = { after: 0, through: Number.MAX_SAFE_INTEGER, lastRemovalSeen: 0, since: 0, onlyForced: false };
  const hasOwnMark = async (n) => (await reads.lastMark({ ...query, topics: { names: [topicOf(n)] } })) !== undefined;
  expect(await Promise.all([0, 1096, 1097].map(hasOwnMark))).toEqual([false, false, true]);

  const gapOn = async (topic, lastMessageId) => (await history(client, { topics: [topic], lastMessageId })).gap;
  expect(await gapOn("plain", start)).not.toBeNull();
  expect(await gapOn("*", start)).not.toBeNull();
  for (const n of [0, 1023, 1096, 1099]) {
    for (const pattern of [topicOf(n), topicOf(n).replace("a", "*"), ">"]) {
      expect(Number((await gapOn(pattern, ids[n])).throughId)).toBeGreaterThanOrEqual(Number(ids[n + 1]));
    }
  }
  if (quiet) expect(await gapOn(quiet, ids[0])).toBeNull();
  expect(await gapOn(">", ids.at(-1))).toBeNull();
});
