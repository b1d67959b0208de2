import { expect, test } from "vitest";
import { payloadsOf } from "../../support/reading.js";
import { collect, inputs, setUp, upTo } from "../support.js";

const listeners = (direct) => expect.poll(() => direct.listeners("t"), { timeout: 30_000, interval: 10 });

test("each message comes once and in order, through cuts and half-open links", async () => {
  const { client, direct, proxy } = await setUp();
  const subscription = client.subscribe("t", { limit: 7 });
  await subscription.live;
  const received = collect(subscription);
  for (const round of upTo(6)) {
    await direct.publishBatch(inputs(upTo(100).map((n) => round * 100 + n)));
    await received.until((items) => items.length > round * 100);
    proxy.links.items.at(-1)[round % 2 === 0 ? "cut" : "halfOpen"]();
  }
  await direct.publish({ topic: "t", payload: 600 });
  expect(await received.take(601)).toEqual(upTo(601));
});

test("a subscription from now that is cut before its first message loses nothing", async () => {
  const { client, direct, proxy } = await setUp();
  await direct.publish({ topic: "t", payload: "before" });
  const subscription = client.subscribe("t");
  await subscription.live;
  const link = await proxy.links.next();
  link.swallow();
  await direct.publish({ topic: "t", payload: "unseen" });
  await link.swallowed("unseen");
  link.cut();
  expect((await subscription.next()).value.payload).toBe("unseen");
});

test("a slow loop leaves the backlog on the broker, and still gets all of it", async () => {
  const { client, direct } = await setUp();
  const subscription = client.subscribe("t", { maxBufferedBytes: 20_000, limit: 10 });
  await subscription.live;
  await direct.publishBatch(inputs(upTo(1000)));
  await listeners(direct).toBe(0);
  await direct.publish({ topic: "t", payload: 1000, close: true });

  const received = collect(subscription);
  expect(await received.ended()).toBeUndefined();
  expect(received.items).toEqual(upTo(1001));
});

test("a gap is thrown, or with onGap is reported once before what follows it", async () => {
  const { client, direct, proxy } = await setUp();
  const lastMessageId = await direct.head();
  await direct.publish({ topic: "t", payload: "lost" });
  await direct.deleteTopic("t");
  await direct.publish({ topic: "t", payload: "kept" });
  await expect(client.subscribe("t", { lastMessageId }).next()).rejects.toMatchObject({
    code: "GAP",
    details: { gap: { afterId: lastMessageId, reason: "DELETED" } },
  });

  const received = collect(client.subscribe("t", { lastMessageId, onGap: (gap) => received.push(gap.reason) }));
  expect(await received.take(2)).toEqual(["DELETED", "kept"]);
  proxy.cut();
  await direct.publish({ topic: "t", payload: "marker" });
  expect(await received.next()).toBe("marker");
});

test("a read from the oldest is told of no earlier removal, however often it resumes", async () => {
  const { client, direct } = await setUp();
  await direct.publishBatch([...inputs(upTo(5)), { topic: "gone" }, { topic: "t", payload: 5 }]);
  await direct.deleteTopic("gone");
  const received = collect(client.subscribe(">", { lastMessageId: "0", limit: 1, maxBufferedBytes: 0 }));
  expect(await received.take(6)).toEqual(upTo(6));
});

test("a later subscription goes on from an earlier one's lastMessageId, and completes at until", async () => {
  const { client } = await setUp();
  await client.publishBatch(inputs(upTo(4)));
  const first = client.subscribe("t", { lastMessageId: "0" });
  for await (const { payload } of first) if (payload === 1) break;
  const rest = collect(client.subscribe("t", { lastMessageId: first.lastMessageId, until: Date.now() + 1 }));
  expect(await rest.ended()).toBeUndefined();
  expect(rest.items).toEqual([2, 3]);
});

test.each(["return", "abort", "close"])("%s ends a loop that is waiting, and frees the broker", async (how) => {
  const { client, direct } = await setUp();
  const stop = new AbortController();
  const subscription = client.subscribe("t", { signal: stop.signal });
  await subscription.live;
  const waiting = subscription.next();
  await { return: () => subscription.return(), abort: () => stop.abort(), close: () => client.close() }[how]();
  expect(await waiting).toEqual({ done: true, value: undefined });
  await listeners(direct).toBe(0);
});

test("a subscription that the broker refuses fails both live and the loop", async () => {
  const { client } = await setUp();
  const subscription = client.subscribe("a..b");
  await expect(subscription.live).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
  await expect(subscription.next()).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
});

test("pages of latest values name a key that was removed while the link was down", async () => {
  const { client, direct, proxy } = await setUp();
  await direct.publishBatch(["a", "a", "b"].map((key, payload) => ({ topic: "t", key, payload })));
  const pages = client.pages("t", { latestPerKey: true });
  expect(payloadsOf((await pages.next()).value.messages)).toEqual([1, 2]);
  (await proxy.links.next()).swallow();
  await direct.publish({ topic: "t", key: "a", payload: null });
  proxy.cut();
  expect((await pages.next()).value.removed).toEqual([{ topic: "t", key: "a" }]);
});

test("a subscription to a closed topic ends, however small its buffer", async () => {
  const { client } = await setUp();
  await client.publishBatch(upTo(3).map((payload) => ({ topic: "t", payload, close: payload === 2 })));
  const payloads = [];
  for await (const { payload } of client.subscribe("t", { lastMessageId: "0", maxBufferedBytes: 0, limit: 2 })) {
    payloads.push(payload);
  }
  expect(payloads).toEqual(upTo(3));
});
