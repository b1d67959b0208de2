import { expect, test } from "vitest";
import { caller } from "../../support/broker.js";
import { newDatabase } from "../../support/database.js";
import { startRetention } from "../../support/features/retention.js";
import { history, messages, numbered, payloadsOf, subscribed } from "../../support/reading.js";

/** Calls `between` after the first step of a deletion, and before the second. */
function duringDeletion(broker, between) {
  const { store } = broker.deps;
  const run = store.run.bind(store);
  store.run = async (name, input, now) => {
    if (name === "deleteTopic" && !input.isFirstStep) {
      store.run = run;
      await between();
    }
    return run(name, input, now);
  };
}

test("deleteTopic removes a large, closed topic that a consumer needs, and frees its name", async () => {
  const { client, start, consumer, closeTopic, deleteTopic, topic, kept } = await startRetention();
  await consumer();
  const ids = await client.publishAll([{ topic: "t.u", payload: "other" }, ...numbered(2500)]);
  await closeTopic();

  expect([await deleteTopic(), await deleteTopic(), await topic()]).toEqual([true, false, null]);
  await client.publish({ topic: "t", payload: "new", expectedLastId: "0" });
  expect(await kept()).toEqual(["other", "new"]);
  expect((await history(client, { lastMessageId: start })).gap).toEqual({
    afterId: start,
    throughId: ids.at(-1),
    reason: "DELETED",
  });
  expect((await history(client, { lastMessageId: ids.at(-1) })).gap).toBeNull();
});

test("deleteTopic reopens a topic that was closed without a message", async () => {
  const { closeTopic, deleteTopic, publish, kept } = await startRetention();
  await closeTopic();
  expect(await deleteTopic()).toBe(true);
  await publish(1);
  expect(await kept()).toEqual([1]);
});

test("what is published during a deletion is kept, and ages like any other message", async () => {
  const { broker, client, deleteTopic, topic, kept, cleanUpAfter } = await startRetention({ maxAge: 1000 });
  await client.publishAll(numbered(2500));
  duringDeletion(broker, () => broker.publish(caller(), { topic: "t", payload: 7 }));
  expect(await deleteTopic()).toBe(true);
  await cleanUpAfter(999);
  expect(await kept()).toEqual([7]);
  expect(await topic()).toMatchObject({ messageCount: 1, bytes: 1 });
  await cleanUpAfter(1);
  expect(await topic()).toMatchObject({ messageCount: 0 });
});

test("cleanup finishes a deletion that a restart cut short", async () => {
  const database = newDatabase();
  const { broker, client, clock, start, stop } = await startRetention(undefined, database);
  const ids = await client.publishAll(numbered(2500));
  duringDeletion(broker, () => Promise.reject(new Error("Stopped")));
  await expect(broker.topics.delete(caller(), "t")).rejects.toThrow("Stopped");
  await stop();

  const next = await startRetention(undefined, { ...database, clock });
  expect(await next.topic()).toMatchObject({ messageCount: 1500 });
  await next.cleanUpAfter(1);
  expect(await next.topic()).toBeNull();
  expect(await history(next.client, { lastMessageId: start })).toMatchObject({
    messages: [],
    gap: { throughId: ids.at(-1), reason: "DELETED" },
  });
});

test("a reader that had read everything goes on into the topic that takes a deleted one's name", async () => {
  const { client, publish, deleteTopic } = await startRetention();
  const reader = messages(client, { topics: ["t"] });
  await subscribed(client);
  await publish(1);
  await reader.next();
  await deleteTopic();
  await publish(2);
  expect(await reader.next()).toMatchObject({ payload: 2 });
});

test("deleteMessage takes a message from the store and from memory, with no gap", async () => {
  const { client, start, publish, consumer, deleteMessage, topic } = await startRetention();
  const workers = await consumer();
  // Recent messages are kept in memory only while someone is reading their topic.
  messages(client, { topics: ["t"] });
  await subscribed(client);
  const [, id] = await publish(1, 22, 3);

  expect([await deleteMessage(id), await deleteMessage(id)]).toEqual([true, false]);
  expect(await client.run(`{ message(id: "${id}") { id } }`)).toBeNull();
  expect(payloadsOf(await messages(client, { topics: ["t"], lastMessageId: start }).take(2))).toEqual([1, 3]);
  expect(await workers.pullResult()).toMatchObject({ gap: null, deliveries: [{}, { message: { payload: 3 } }] });
  expect(await topic()).toMatchObject({ messageCount: 2, bytes: 2 });
});
