import { describe, expect, onTestFinished, test } from "vitest";
import { createClient, openBroker } from "../../src/index.js";
import { newDatabase } from "../support/database.js";
import { nextOf, openEmbedded as open } from "../support/embedded.js";

async function connect() {
  const client = createClient({ url: (await (await open()).listen({ port: 0 })).url });
  onTestFinished(() => client.close());
  return client;
}

describe.each([
  ["in its own process", () => open()],
  ["over a socket", connect],
])("a program that uses a broker %s", (_, start) => {
  test("gets what was stored and then what is published, as JSON with every digit", async () => {
    const broker = await start();
    const stored = await broker.publish({ topic: "a.b", payload: { at: new Date(0), n: 9007199254740993n } });
    const messages = broker.subscribe("a.*", { lastMessageId: "0" });
    expect(await nextOf(messages)).toMatchObject({
      id: stored.id,
      payloadText: '{"at":"1970-01-01T00:00:00.000Z","n":9007199254740993}',
    });

    const live = await broker.publish({ topic: "a.c", payload: 2 });
    expect(await nextOf(messages)).toMatchObject({ id: live.id, payload: 2 });
  });

  test("gets a message that it publishes straight after subscribing", async () => {
    const broker = await start();
    await broker.publish({ topic: "a", payload: "before" });
    const messages = broker.subscribe("a");
    await broker.publish({ topic: "a", payload: "after" });
    expect((await nextOf(messages)).payload).toBe("after");
  });

  test("gets everything in order through a loop that is far behind", async () => {
    const broker = await start();
    const messages = broker.subscribe("a");
    await messages.live;
    const ids = [];
    for (let batch = 0; batch < 12; batch++) {
      const inputs = Array.from({ length: 500 }, () => ({ topic: "a", payload: "x".repeat(2000) }));
      ids.push(...(await broker.publishBatch(inputs)).map(({ id }) => id));
    }
    await broker.closeTopic("a");
    const seen = [];
    for await (const { id } of messages) seen.push(id);
    expect(seen).toEqual(ids);
  });

  test("has its requests answered by a worker", async () => {
    const broker = await start();
    await broker.putConsumer({ name: "doubler", topics: ["double"] });
    broker.consume("doubler", ({ message }) => broker.reply(message.id, message.payload * 2));
    expect((await broker.request({ topic: "double", payload: 21 })).payload).toBe(42);
  });

  test("is refused with the same codes", async () => {
    const broker = await start();
    await expect(broker.publish({ topic: "a b" })).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
    await expect(broker.publish({ topic: "a", payload: "x".repeat(2 ** 20) })).rejects.toMatchObject({
      code: "LIMIT_EXCEEDED",
    });
    await expect(broker.subscribe("a..b").next()).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
    await expect(broker.query("{ tail }")).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
  });

  test("stops counting as a listener when it leaves a loop that is waiting", async () => {
    const broker = await start();
    const counts = broker.watchListeners("quiet");
    expect(await nextOf(counts)).toBe(0);
    const messages = broker.subscribe("quiet");
    const waiting = messages.next();
    expect(await nextOf(counts)).toBe(1);

    await messages.return();
    expect(await waiting).toEqual({ done: true, value: undefined });
    expect(await nextOf(counts)).toBe(0);
  });
});

test("closing ends the loops, and frees the database with all that was answered", async () => {
  const database = newDatabase();
  const first = await open(database);
  const { id } = await first.publish({ topic: "a" });
  const quiet = first.subscribe("quiet");
  await quiet.live;
  const waiting = quiet.next();
  await first.close();

  expect((await waiting).done).toBe(true);
  await expect(first.publish({ topic: "a" })).rejects.toMatchObject({ code: "UNAVAILABLE" });
  expect((await (await open(database)).history("a")).messages).toMatchObject([{ id }]);
});

test.each([
  [{ maxPayloadByte: 1 }, /"maxPayloadByte" is not an option/],
  [{ maxPayloadBytes: 0 }, /maxPayloadBytes must be a whole number from 1/],
  [{ maxPayloadBytes: "1MiB" }, /maxPayloadBytes must be a whole number/],
  [{ cleanupInterval: "often" }, /"often" is not a duration/],
  [{ cleanupInterval: "30d" }, /cleanupInterval must be a duration from 10ms to 24h/],
  [{ maxPayloadDepth: 1e6 }, /maxPayloadDepth must be a whole number from 1 to 1000/],
  [{ db: 5 }, /db must be of the type string/],
])("the option %j is refused", async (option, message) => {
  await expect(openBroker({ ...newDatabase(), ...option })).rejects.toThrow(message);
});

test("listen takes the longest authTimeout that it allows, and names one that is longer", async () => {
  const broker = await open();
  await broker.listen({ port: 0, authTimeout: "5m" });
  await expect(broker.listen({ port: 0, authTimeout: "1h" })).rejects.toMatchObject({
    code: "BAD_USER_INPUT",
    message: "The option authTimeout must be a duration from 10ms to 5m.",
  });
});

test("options take effect, with durations as text", async () => {
  const broker = await open({ ...newDatabase(), maxWait: "2s" });
  await expect(broker.history("a", { wait: 2001 })).rejects.toThrow("the limit is 2000");
});
