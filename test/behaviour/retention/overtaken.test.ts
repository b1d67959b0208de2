import { expect, test } from "vitest";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { DAY, HOUR, startRetention } from "../../support/features/retention.js";
import { startProxy } from "../../support/network/proxy.js";
import { idsOf, messages, messagesOf, numbered, pages, payloadsOf, subscribed } from "../../support/reading.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

/** Stops reading a socket while more passes than its buffers hold, removes it all, and reads on. */
async function overtake(subscription: string) {
  const { url, client, cleanUpAfter } = await startRetention(undefined, { heartbeat: HOUR });
  const reader = await rawSocket(url);
  reader.start("1", subscription.replace("FROM", `topics: ["t"], lastMessageId: "${await client.run("{ head }")}"`));
  reader.send({ type: "ping" });
  await reader.frames.until((items) => items.some(({ type }) => type === "pong"));
  reader.socket.pause();
  const ids = [];
  for (let count = 0; count < 24; count++) ids.push(await client.publish({ topic: "t", payload: "x".repeat(1e6) }));
  await cleanUpAfter(DAY);
  const marker = await client.publish({ topic: "t" });
  reader.socket.resume();

  const frames = await reader.frames.until((items) => {
    const { type, payload } = items.at(-1);
    return type === "error" || JSON.stringify(payload ?? null).includes(`"id":"${marker}"`);
  });
  const results = frames.filter(({ type }) => type === "next").map(({ payload }) => Object.values(payload.data)[0]);
  return { ids, marker, results, last: frames.at(-1) };
}

test("a paused reader that retention overtakes fails with a gap from the last message that it got", async () => {
  const { ids, results, last } = await overtake("subscription { messages(FROM) { id payload } }");
  expect(idsOf(results)).toEqual(ids.slice(0, results.length));
  const gap = { afterId: results.at(-1).id, throughId: ids.at(-1), reason: "RETENTION" };
  expect(last).toMatchObject({ type: "error", payload: [{ extensions: { code: "GAP", gap } }] });
});

test("with SKIP it goes on after the gap", async () => {
  const { ids, marker, results } = await overtake("subscription { messages(FROM, onGap: SKIP) { id payload } }");
  expect(results.length).toBeLessThan(ids.length);
  expect(idsOf(results)).toEqual([...ids.slice(0, results.length - 1), marker]);
});

test("with pages it is told once, and goes on", async () => {
  const { ids, marker, results } = await overtake(
    "subscription { pages(FROM) { messages { id payload } gap { afterId throughId } } }",
  );
  const got = idsOf(messagesOf(results));
  expect(got).toEqual([...ids.slice(0, got.length - 1), marker]);
  expect(results.flatMap(({ gap }) => gap ?? [])).toEqual([{ afterId: got.at(-2), throughId: ids.at(-1) }]);
});

test("a stock client is told on its return of what went while it was away, and only once", async () => {
  const { url, start, publish } = await startRetention({ maxMessages: 1 });
  const proxy = await startProxy(url);
  const socket = webSocketClient(proxy.url, KEEP_RETRYING);
  const [strict, skipping, paged] = [messages(socket), messages(socket, { onGap: "SKIP" }), pages(socket)];
  await paged.next();
  await subscribed(socket);
  (await proxy.links.next()).swallow();
  const [, dropped] = await publish(1, 2, 3);
  proxy.cut();

  const gap = { afterId: start, throughId: dropped, reason: "RETENTION" };
  expect(await strict.ended()).toMatchObject([{ extensions: { code: "GAP", gap } }]);
  expect(await skipping.next()).toMatchObject({ payload: 3 });
  expect(await paged.next()).toMatchObject({ gap, messages: [{ payload: 3 }] });

  // Only one ping is out at a time, so confirming takes a few round trips.
  for (let count = 0; count < 3; count++) await socket.run("{ head }");
  proxy.cut();
  expect(await paged.next()).toMatchObject({ gap: null, messages: [] });
});

test('a stock client that read from "0" is not told on its return of what went before it began', async () => {
  const { url, client } = await startRetention({ maxMessages: 1 });
  await client.publishAll(numbered(3, (n) => "utt"[n]));
  const proxy = await startProxy(url);
  const socket = webSocketClient(proxy.url, { ...KEEP_RETRYING, disablePong: true });
  const reader = messages(socket, { lastMessageId: "0" });
  await reader.take(2);
  proxy.cut();
  expect(payloadsOf(await reader.take(2))).toEqual([0, 2]);
});
