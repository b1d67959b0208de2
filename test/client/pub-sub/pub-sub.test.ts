import superjson from "superjson";
import { describe, expect, test } from "vitest";
import { nextOf, openEmbedded } from "../../support/embedded.js";
import { Inbox } from "../../support/inbox.js";
import { collect, setUp } from "../support.js";

const badInput = (text) => expect.objectContaining({ code: "BAD_USER_INPUT", message: expect.stringContaining(text) });

describe.each([
  ["an embedded broker", openEmbedded],
  ["a remote client", async () => (await setUp()).client],
])("on %s", (_, open) => {
  test("an event that is published straight after the subscribe call arrives", async () => {
    const pubSub = (await open()).createPubSub();
    const events = pubSub.messages("said", 7);
    const { id } = await pubSub.publish("said", 7, "hello");
    expect(await nextOf(events)).toMatchObject({ id, topic: "said.7", payload: "hello" });
    expect(events.lastMessageId).toBe(id);
  });

  test("publish takes its options after an id and a payload, or after an object", async () => {
    const client = await open();
    const { publish } = client.createPubSub();
    const options = { owner: "ann", ttl: "1h", idempotencyKey: "once" };
    const calls = [
      ["a", 7, "text", options],
      ["b", undefined, "text", options],
      ["c", { some: "object" }, options],
    ];
    for (const duplicate of [false, true])
      for (const args of calls) expect(await publish(...args)).toMatchObject({ duplicate });
    await publish("d", "7", { owner: "a payload, since 7 is an id" });

    const given = { owner: "ann", expiresAt: expect.any(String) };
    expect((await client.history(">")).messages).toMatchObject([
      { topic: "a.7", payload: "text", ...given },
      { topic: "b", payload: "text", ...given },
      { topic: "c", payload: { some: "object" }, ...given },
      { topic: "d.7", payload: { owner: "a payload, since 7 is an id" }, owner: null },
    ]);
  });

  test("a callback or an object where an id belongs, and an unknown option, are refused", async () => {
    const client = await open();
    const { publish, subscribe } = client.createPubSub();
    expect(() => subscribe("a", () => {})).toThrow(badInput("function in place of an id"));
    expect(() => subscribe("a", 7, () => {})).toThrow(badInput("function in place of its options"));
    await expect(publish("a", () => {}, 1)).rejects.toEqual(badInput("function in place of an id"));
    for (const payload of [{ n: 1 }, [1, 2], Object.create(null)])
      await expect(publish("a", payload, { tll: "1h" })).rejects.toEqual(badInput("idempotencyKey, ttl, owner"));
    await expect(publish("a", 7, 1, { tll: "1h" })).rejects.toEqual(badInput("idempotencyKey, ttl, owner"));
    expect(() => client.createPubSub({ serializer: { parse() {} } })).toThrow(badInput("stringify and parse"));
    expect(await client.topics()).toEqual([]);
  });

  test("an object with a text of its own is the same id to publish and to subscribe", async () => {
    const pubSub = (await open()).createPubSub();
    const id = { toString: () => "abc" };
    const events = pubSub.messages("said", id);
    for (const payload of [{ n: 1 }, [], new Date(0)]) await pubSub.publish("said", id, payload);
    for (const payload of [{ n: 1 }, [], "1970-01-01T00:00:00.000Z"])
      expect(await nextOf(events)).toMatchObject({ topic: "said.abc", payload });
  });

  test("a serializer brings back what plain JSON changes", async () => {
    const client = await open();
    const payload = { at: new Date(0), big: 2n ** 64n + 1n, tags: new Set(["a"]) };
    const roundTrip = async (pubSub) => {
      const events = pubSub.subscribe("t");
      await pubSub.publish("t", payload);
      return nextOf(events);
    };
    expect(await roundTrip(client.createPubSub({ serializer: superjson }))).toEqual(payload);
    expect(await roundTrip(client.createPubSub())).toEqual({ at: "1970-01-01T00:00:00.000Z", big: 2 ** 64, tags: {} });
  });

  test("calls of next that overlap are answered in order, and return, a signal or close ends those that wait", async () => {
    const client = await open();
    const pubSub = client.createPubSub();
    const controller = new AbortController();
    const [returned, aborted, closed] = [{}, { signal: controller.signal }, {}].map((each) =>
      pubSub.subscribe("t", each),
    );
    const asked = [returned.next(), returned.next(), returned.next()];
    for (const n of [1, 2]) await pubSub.publish("t", n);
    await asked[1];
    await returned.return();
    expect((await Promise.all(asked)).map(({ value }) => value)).toEqual([1, 2, undefined]);

    for (const [events, end] of [
      [aborted, () => controller.abort()],
      [closed, () => client.close()],
    ]) {
      const inbox = collect(events, (n) => n);
      await inbox.take(2);
      await end();
      expect(await inbox.ended()).toBeUndefined();
    }
  });

  test("the engine's iterator gives several triggers in the order of publishing", async () => {
    const engine = (await open()).createPubSubEngine();
    const inbox = collect(engine.asyncIterableIterator(["POST CREATED", "POST*"]), (n) => n);
    const triggers = ["POST*", "POST CREATED", "POSTS", "POST*"];
    await Promise.all(triggers.map((trigger, index) => engine.publish(trigger, index)));
    expect(await inbox.take(3)).toEqual([0, 1, 3]);
  });

  test("the engine calls a callback until it is unsubscribed, also after it has thrown", async () => {
    const engine = (await open()).createPubSubEngine();
    const [leaving, staying, errors] = [new Inbox(), new Inbox(), new Inbox()];
    const id = await engine.subscribe("t", (n) => leaving.push(n));
    const callback = (n) => (n === 1 ? Promise.reject("failed") : staying.push(n));
    await engine.subscribe("t", callback, { onError: (error) => errors.push(error) });
    await engine.publish("t", 1);
    await leaving.next();
    engine.unsubscribe(id);
    await engine.publish("t", 2);
    expect([await staying.next(), leaving.items, errors.items]).toEqual([2, [1], ["failed"]]);
  });
});
