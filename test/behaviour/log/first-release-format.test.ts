// The formats of the first release, SQLite's 5 and Postgres's 4, each hold the same things.
import { expect, test } from "vitest";
import { TestClock } from "../../support/clock.js";
import { consumerApi, payloadsOf } from "../../support/features/consumers.js";
import { scrape } from "../../support/features/metrics.js";
import { NO_TIMED_CLEANUP, retentionApi } from "../../support/features/retention.js";
import { databaseFrom } from "../../support/fixtures.js";
import { history } from "../../support/reading.js";
import { startGuarded } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const START = "1893456000000000";
const FIRST = "1893456000000001";

async function openFixture() {
  const { database, text } = await databaseFrom({ sqlite: [5], postgres: [4] });
  const clock = new TestClock(Date.parse("2030-01-01T00:01:00Z"));
  const started = await startGuarded({ ...database, clock, ...NO_TIMED_CLEANUP });
  const ann = await started.as("ann", { publish: [">"], subscribe: [">"], consume: [">"] });
  return { ...started, ann, receipt: /receipt: (\S+)/.exec(text)[1] };
}

test("it keeps its messages, acks, idempotency keys and replies", async () => {
  const { ann } = await openFixture();
  const fields = "topic key owner payloadText contentType headers expiresAt ackedBy closesTopic";
  const range = { topics: ["orders.>", "notes"], lastMessageId: START };
  expect(await history(ann, range, `messages { ${fields} } gap { reason }`)).toMatchObject({
    gap: null,
    messages: [
      { key: "a\0b", owner: "ann", payloadText: '{"n":9007199254740993}', headers: { trace: "t1" } },
      { payloadText: '"é🐟"', contentType: "text/plain", expiresAt: "2030-01-01T01:00:00.000Z", ackedBy: "ann" },
      { topic: "orders.paid", payloadText: '"paid"' },
      { topic: "orders.paid", payloadText: '"paid again"' },
      { topic: "orders.sent", closesTopic: false },
      { topic: "orders.sent", closesTopic: true },
    ],
  });
  expect(await ann.publish({ topic: "orders.created", idempotencyKey: "first" })).toBe(FIRST);
  expect(await ann.run(`{ replyTo(id: "${FIRST}") { payload } }`)).toEqual({ payload: "thanks" });
});

test("it keeps its policies, its closed topics, and what it knows of removals", async () => {
  const { admin } = await openFixture();
  const { topic } = retentionApi(admin);
  expect(await topic("orders.sent")).toMatchObject({ messageCount: 2, closedAt: "2030-01-01T00:00:00.000Z" });
  expect(await topic("ticks")).toMatchObject({ messageCount: 1, policy: { maxMessages: 1 } });
  expect(
    await history(admin, { topics: ["ticks"], lastMessageId: START }, "messages { payload } gap { reason }"),
  ).toEqual({ messages: [{ payload: 2 }], gap: { reason: "RETENTION" } });
});

test("a consumer keeps its user, its filter, its lease, its waiting key and its dead letter", async () => {
  const { ann, receipt } = await openFixture();
  const billing = consumerApi(ann, "billing");
  expect(await billing.get()).toMatchObject({ user: "ann", ordering: "KEY", inFlight: 1 });
  expect(await billing.deadLetters()).toMatchObject([{ message: { id: FIRST }, reason: "no such customer" }]);
  expect(payloadsOf(await billing.pull())).toEqual(["sent"]);
  expect(await billing.ack([receipt])).toEqual([true]);
  expect(payloadsOf(await billing.pull())).toEqual(["paid again"]);
});

test("what it already holds counts towards --max-log-bytes", async () => {
  const { url, admin } = await openFixture();
  const logBytes = async () => (await scrape(url, { authorization: `Bearer ${admin.token}` })).tailwater_log_bytes;
  expect(await logBytes()).toBe(88 + 8 * 200);
});

test("a subscription that was open resumes", async () => {
  const { url, ann } = await openFixture();
  const client = await rawSocket(url, { init: false });
  client.send({ type: "connection_init", payload: { authorization: ann.token } });
  await client.frames.next();
  const query = 'subscription { pages(topics: ["notes"]) { messages { payload } } }';
  client.start("00000000-0000-4000-8000-000000000001", query);
  expect(await client.nextValue()).toEqual({ messages: [{ payload: "é🐟" }] });
});
