import { expect, test } from "vitest";
import { range } from "../../support/features/consumers.js";
import { DAY, startRetention } from "../../support/features/retention.js";
import { failure, messages, payloadsOf, subscribed } from "../../support/reading.js";

test("maxMessages drops each topic's oldest as part of the publish", async () => {
  const { client, publish, kept, topic } = await startRetention({ pattern: "*", maxMessages: 2 });
  await client.publish({ topic: "u", payload: "other" });
  await publish(1, 2);
  const [third, fourth] = [...(await publish(3)), ...(await publish(4))];
  expect(await kept()).toEqual(["other", 3, 4]);
  expect(await topic()).toMatchObject({ messageCount: 2, bytes: 2, firstMessageId: third, lastMessageId: fourth });
});

test("maxBytes drops as many as it takes, and refuses a message that is too large by itself", async () => {
  const { publish, kept } = await startRetention({ maxBytes: 5 });
  await publish(1, 2, 3, 4, 5);
  await publish(678);
  await expect(publish(9, 123456)).rejects.toMatchObject(failure("LIMIT_EXCEEDED", /maxBytes is 5/));
  expect(await kept()).toEqual([4, 5, 678]);
});

test.each(["DROP_OLDEST", "REJECT_NEW"])(
  "under %s, the sender of a message that can never fit is told its size, and not to wait",
  async (whenFull) => {
    const { publish } = await startRetention({ maxBytes: 5, whenFull });
    await expect(publish(123456)).rejects.toMatchObject(failure("LIMIT_EXCEEDED", /is 6 bytes.*Send a smaller one/));
  },
);

test.each(["maxMessages", "maxBytes"])("REJECT_NEW refuses a whole batch at %s, until there is room", async (cap) => {
  const { client, publish, deleteMessage, kept } = await startRetention({ [cap]: 2, whenFull: "REJECT_NEW" });
  const first = { topic: "t", payload: 1, idempotencyKey: "k" };
  const id = await client.publish(first);
  await expect(publish(2, 3)).rejects.toMatchObject(failure("LIMIT_EXCEEDED", new RegExp(`${cap} is 2`)));
  await publish(4);
  expect(await client.publish(first)).toBe(id);
  await deleteMessage(id);
  await publish(5);
  expect(await kept()).toEqual([4, 5]);
});

test("cleanup applies a lowered cap, whatever consumers need", async () => {
  const { publish, consumer, putPolicy, cleanUpAfter, kept } = await startRetention();
  await consumer();
  await publish(...range(1, 700));
  await putPolicy({ pattern: "t", maxMessages: 2 });
  await cleanUpAfter(1);
  expect(await kept()).toEqual([699, 700]);
});

test("a reader that is keeping up gets what a cap drops in the same commit", async () => {
  const { client, publish, kept } = await startRetention({ maxMessages: 1 });
  const reader = messages(client, { topics: ["t"] });
  await subscribed(client);
  for (const batch of [range(1, 5), range(6, 9)]) {
    await publish(...batch);
    expect(payloadsOf(await reader.take(batch.length))).toEqual(batch);
  }
  expect(await kept()).toEqual([9]);
});

test("compact keeps, for good, the latest of each owner and key, null payloads and messages with no key", async () => {
  const { client, cleanUpAfter, kept, topic } = await startRetention({ compact: true });
  const inputs = [
    { key: "a\0", payload: 1 },
    { key: "a\0", owner: "ann", payload: 2 },
    { payload: 3 },
    { key: "gone", payload: 4 },
    ...range(5, 400).map((payload) => ({ key: "a\0", payload })),
    { payload: 401 },
    { key: "gone", payload: null },
  ];
  await client.publishAll(inputs.map((input) => ({ topic: "t", ...input })));
  await cleanUpAfter(100 * DAY);
  expect(await kept()).toEqual([2, 3, 400, 401, null]);
  expect(await topic()).toMatchObject({ messageCount: 5 });
});

test("a cap on a compacted topic drops old values before another key's only one", async () => {
  const { client, kept } = await startRetention({ compact: true, maxMessages: 2 });
  for (const payload of ["a1", "b1", "b2", "b3"]) await client.publish({ topic: "t", key: payload[0], payload });
  expect(await kept()).toEqual(["a1", "b3"]);
});

test.each(["maxMessages", "maxBytes"])("at %s, REJECT_NEW lets a compacted topic's keys change", async (cap) => {
  const limit = { maxMessages: 2, maxBytes: 6 }[cap];
  const { client, kept, topic } = await startRetention({ [cap]: limit, whenFull: "REJECT_NEW", compact: true });
  const put = (key: string, payload: number, owner?: string) => client.publish({ topic: "t", key, payload, owner });
  const refusal = failure("LIMIT_EXCEEDED", new RegExp(`${cap} is ${limit}`));
  await put("a", 10);
  await put("b", 20, "ann");
  for (const payload of [11, 12, 13]) await put("a", payload);
  await put("b", 21, "ann");

  await expect(put("c", 30)).rejects.toMatchObject(refusal);
  await expect(put("b", 30, "bob")).rejects.toMatchObject(refusal);
  if (cap === "maxBytes") await expect(put("a", 100)).rejects.toMatchObject(refusal);
  expect(await kept()).toEqual([13, 21]);
  expect(await topic()).toMatchObject({ messageCount: 2, bytes: 6 });
});
