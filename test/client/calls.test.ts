import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codegenScalars } from "../../src/client/index.js";
import { collect, loseAnswer, setUp } from "./support.js";

test("a request gets its reply after the broker's longest wait has passed, and across a cut", async () => {
  const { client, direct, proxy } = await setUp({ maxWait: 20 });
  const reply = client.request({ topic: "t", payload: 20 });
  const { value: request } = await direct.subscribe("t", { lastMessageId: "0" }).next();
  await loseAnswer(proxy, '"replyTo":null', async () => {});
  await direct.reply(request.id, request.payload + 1, { headers: { by: "test" } });
  expect(await reply).toMatchObject({ payload: 21, headers: { by: "test" } });
});

test("a read is repeated after a lost answer, and a call that is unsafe to repeat is not", async () => {
  const { client, direct, proxy } = await setUp();
  const { id } = await client.publish({ topic: "t" });
  expect(await loseAnswer(proxy, '"head"', () => client.head())).toBe(id);
  await expect(loseAnswer(proxy, '"won"', () => client.ackMessage(id))).rejects.toMatchObject({
    code: "UNAVAILABLE",
    details: { outcome: "unknown" },
  });
  expect(await direct.ackMessage(id)).toMatchObject({ won: false, message: { id, payload: null } });
});

test("a pull acks the last one's receipts, and waits for more", async () => {
  const { client, direct } = await setUp();
  await client.putConsumer({ name: "c", topics: ["t"] });
  await client.publishBatch([1, 2].map((n) => ({ topic: "t", payload: { n } })));
  const { deliveries } = await client.pull("c", { limit: 1 });
  expect(deliveries).toMatchObject([{ attempt: 1, message: { payload: { n: 1 } } }]);
  const [{ receipt }] = deliveries;
  expect(await client.pull("c", { ack: [receipt] })).toMatchObject({
    acked: [{ receipt, ok: true }],
    deliveries: [{ message: { payload: { n: 2 } } }],
    gap: null,
  });

  const waiting = client.pull("c", { wait: "30s" });
  await collect(direct.watchListeners("t"), Number).until((counts) => counts.includes(1));
  await direct.publish({ topic: "t", payload: { n: 3 } });
  expect((await waiting).deliveries).toMatchObject([{ message: { payload: { n: 3 } } }]);
});

test("a raw query is repeated only if the caller says that it is safe", async () => {
  const { client, proxy } = await setUp();
  const head = await client.head();
  expect(await loseAnswer(proxy, '"a"', () => client.query("{ a: head }", {}, { retry: true }))).toEqual({ a: head });
  await expect(loseAnswer(proxy, '"a"', () => client.query("{ a: head }"))).rejects.toThrow("link to the broker broke");
  await expect(client.query("{ tail }")).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
});

test("topics and policies can be listed, changed and deleted", async () => {
  const { client } = await setUp();
  const [{ id }] = await client.publishBatch([{ topic: "a.1" }, { topic: "a.2" }, { topic: "b" }]);
  expect(await client.putPolicy({ pattern: "a.*", maxAge: 60_000 })).toMatchObject({ maxAge: "1m" });
  expect(await client.policies()).toMatchObject([{ pattern: "a.*" }]);
  expect(await client.topics({ pattern: "a.*", after: "a.1" })).toMatchObject([{ name: "a.2", messageCount: 1 }]);
  expect(await client.closeTopic("b")).toMatchObject({ closedAt: expect.any(String) });
  const deleted = [client.deleteMessage(id), client.deleteTopic("b"), client.deletePolicy("a.*")];
  expect(await Promise.all(deleted)).toEqual([true, true, true]);
  expect([await client.message(id), await client.topic("b"), await client.policies()]).toEqual([null, null, []]);
});

test("consumers can be listed, moved, cleared and deleted", async () => {
  const { client } = await setUp();
  await client.publish({ topic: "t" });
  await client.putConsumer({ name: "w", topics: ["t"] });
  expect(await client.seekConsumer("w", { since: new Date(0) })).toMatchObject({ backlog: 1 });
  await (await client.consume("w").next()).value.nack({ retry: false });
  expect(await client.consumers()).toMatchObject([{ name: "w", deadLetterCount: 1 }]);
  expect(await client.discardDeadLetters("w")).toBe(1);
  expect(await client.deleteConsumer("w")).toBe(true);
  await expect(client.deadLetters("w")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("listeners can be watched across a cut, and connections listed", async () => {
  const { client, direct, proxy } = await setUp();
  const watch = client.watchListeners("t");
  const counts = collect(watch, (count) => count);
  expect(await counts.next()).toBe(0);
  proxy.cut();
  await direct.subscribe("t").live;
  expect(await counts.next()).toBe(1);
  expect(await client.connections()).toContainEqual(expect.objectContaining({ topics: ["t"] }));
  await watch.return();
  expect(await counts.ended()).toBeUndefined();
});

test("the scalar map covers every scalar in the schema", () => {
  const scalars = [...readFileSync("schema.graphql", "utf8").matchAll(/^scalar (\w+)/gm)].map(([, name]) => name);
  expect(Object.keys(codegenScalars).sort()).toEqual(scalars.sort());
});
