import { describe, expect, test } from "vitest";
import { caller } from "../../support/broker.js";
import { payloadsOf, storedRows } from "../../support/features/consumers.js";
import { MINUTE, startRetention } from "../../support/features/retention.js";

async function setUp(input = {}, policy = { maxMessages: 2 }) {
  const started = await startRetention(policy);
  const publishKeyed = (topic, ...payloads) =>
    started.client.publishAll(payloads.map((payload) => ({ topic, key: payload[0], payload })));
  return { ...started, ...(await started.consumer(input)), publishKeyed };
}

test("a consumer that a cap overtakes is told once, with its next delivery, and keeps lastGap", async () => {
  const { start, publish, pullResult, get } = await setUp();
  const [dropped] = await publish(1, 2, 3);
  const gap = { afterId: start, throughId: dropped, reason: "RETENTION" };
  expect(await get()).toMatchObject({ lastGap: gap, backlog: 2 });
  expect(await pullResult()).toMatchObject({ gap, deliveries: [{ gap }, { gap: null }] });
  await publish(4);
  expect(await pullResult()).toMatchObject({ gap: null, deliveries: [{ gap: null }] });
  expect(await get()).toMatchObject({ lastGap: gap });
});

test("a pull gives a gap without waiting for a message", async () => {
  const { publish, deleteTopic, pullResult } = await setUp();
  const [id] = await publish(1);
  await deleteTopic();
  expect(await pullResult({ wait: "55s" })).toMatchObject({
    deliveries: [],
    gap: { throughId: id, reason: "DELETED" },
  });
});

test("a subscription gives a gap with the first delivery after it", async () => {
  const { publish, deleteTopic, subscribe } = await setUp();
  const [id] = await publish(1);
  await deleteTopic();
  const deliveries = subscribe();
  await publish(2);
  expect(await deliveries.next()).toMatchObject({ message: { payload: 2 }, gap: { throughId: id } });
});

test('a seek to before a removal is a gap, by position or by time, and one to "0" is none', async () => {
  const { clock, start, publish, seek, pullResult } = await setUp();
  const [dropped] = await publish(1, 2, 3);
  for (const to of [{ lastMessageId: start }, { since: clock.now() }, { lastMessageId: start, since: clock.now() }]) {
    await seek(to);
    expect((await pullResult()).gap).toMatchObject({ throughId: dropped });
  }
  await seek({ lastMessageId: "0" });
  expect(await pullResult()).toMatchObject({ gap: null, deliveries: [{}, {}] });
});

describe.each(["NONE", "KEY", "ALL"])("under %s, when a cap removes", (ordering) => {
  /** "a1" has been leased and dealt with by `first`, and then pushed out by two more with its key. */
  async function removeAfter(first = (_api, _lease) => {}) {
    const api = await setUp({ ordering, ackTimeout: "1m" });
    const [id] = await api.publishKeyed("t", "a1");
    const [lease] = await api.pull();
    await first(api, lease);
    await api.publishKeyed("t", "a2", "a3");
    await api.cleanUpAfter(1);
    const finish = async () => {
      const { gap, deliveries } = await api.pullResult({ autoAck: true });
      expect(payloadsOf(deliveries)).toEqual(["a2", "a3"]);
      expect(await api.get()).toMatchObject({ deadLetterCount: 0, inFlight: 0, lastGap: gap });
      expect(await storedRows(api.broker)).toBe(0);
      return gap;
    };
    return { ...api, lease, finish, gap: { afterId: String(id - 1), throughId: id, reason: "RETENTION" } };
  }

  test("a leased message, its ack counts and there is no gap", async () => {
    const { ack, lease, finish } = await removeAfter();
    expect(await ack(lease)).toEqual([true]);
    expect(await finish()).toBeNull();
  });

  test("a leased message whose lease then runs out, there is a gap", async () => {
    const { clock, finish, gap } = await removeAfter();
    clock.advance(MINUTE);
    expect(await finish()).toEqual(gap);
  });

  test("a leased message that then dies, it leaves no dead letter", async () => {
    const { nack, lease, finish } = await removeAfter();
    await nack(lease, { retry: false });
    expect(await finish()).toBeNull();
  });

  test("a message that waits for a retry, there is a gap and no more waiting", async () => {
    const { finish, gap } = await removeAfter(({ nack }, lease) => nack(lease, { delay: "1d" }));
    expect(await finish()).toEqual(gap);
  });

  test("a dead letter's message, the letter goes with no gap", async () => {
    const { redrive, finish } = await removeAfter(({ nack }, lease) => nack(lease, { retry: false }));
    expect(await redrive()).toBe(0);
    expect(await finish()).toBeNull();
  });
});

/** Pulls and acks one at a time, and gives the payloads and the gaps. */
async function workThrough({ pullResult }, held) {
  const seen = { payloads: [], gaps: [] };
  for (let deliveries = held; deliveries.length > 0; ) {
    const result = await pullResult({ ack: deliveries.map(({ receipt }) => receipt) });
    deliveries = result.deliveries;
    seen.payloads.push(...payloadsOf(deliveries));
    if (result.gap !== null) seen.gaps.push(result.gap);
  }
  return seen;
}

test("messages removed while they wait for their key are one gap, and the key goes on", async () => {
  const api = await setUp({ ordering: "KEY", topics: ["t", "u"] }, { maxMessages: null });
  const [, waiting] = await api.publishKeyed("u", "a1", "a2", "a3");
  const [, lost] = await api.publishKeyed("t", "a4", "a5");
  await api.publishKeyed("u", "a6", "a7");
  const held = await api.pull();
  await api.deleteTopic();
  expect(await workThrough(api, held)).toEqual({
    payloads: ["a2", "a3", "a6", "a7"],
    gaps: [{ afterId: String(waiting - 1), throughId: lost, reason: "DELETED" }],
  });
});

test('a consumer from "0" owes nothing that went before it began, when a key waits or a retry expires', async () => {
  const { client, clock, publishKeyed, deleteTopic, consumer, broker } = await setUp();
  await client.publish({ topic: "u", key: "a", ttl: "1m" });
  await publishKeyed("u", "a2", "a3", "a4");
  await publishKeyed("t", "b1");
  await deleteTopic();
  const late = await consumer({ name: "late", topics: ["*"], ordering: "KEY", lastMessageId: "0" });
  await late.nack(await late.pull(), { delay: "1d" });
  clock.advance(MINUTE);
  await broker.cleanup.run();

  expect(await workThrough(late, await late.pull())).toEqual({ payloads: ["a3", "a4"], gaps: [] });
  expect(await late.get()).toMatchObject({ lastGap: null });
});

test.each([
  ["with deliveries", [2]],
  ["alone", []],
])("a gap that came %s for a caller who left during the commit is told to the next", async (_, payloads) => {
  const { broker, publish, deleteTopic, pullResult } = await setUp();
  const [id] = await publish(1);
  await deleteTopic();
  await publish(...payloads);
  const controller = new AbortController();
  const request = { consumer: "workers", limit: 10, waitMs: 0, ack: [], autoAck: false };
  const pulling = broker.deliveries.pull(caller(null, controller.signal), request);
  controller.abort();
  await pulling;
  expect(await pullResult()).toMatchObject({ gap: { throughId: id, reason: "DELETED" } });
  expect(await pullResult()).toMatchObject({ gap: null });
});
