import { describe, expect, onTestFinished, test } from "vitest";
import { caller, hasReaders, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { latestMessages, values, written } from "../../support/features/latest.js";
import { someoneWaitsOn } from "../../support/features/presence.js";
import { startPair } from "../../support/nodes.js";
import {
  failure,
  history,
  messages,
  messagesOf,
  numbered,
  pages,
  payloadsOf,
  subscribed,
} from "../../support/reading.js";

const CLOSED = failure("CONFLICT", /"t" is closed/);
const TOPIC = "name closedAt messageCount lastMessageId";

const closeTopic = (client, name = "t") => client.run(`mutation { closeTopic(name: "${name}") { ${TOPIC} } }`);
const deleteTopic = (client, name = "t") => client.run(`mutation { deleteTopic(name: "${name}") }`);
const topic = (client, name = "t") => client.run(`{ topic(name: "${name}") { ${TOPIC} } }`);

const WAYS = [
  ["closeTopic", (client, input) => client.publish(input).then(() => closeTopic(client, input.topic))],
  ["close", (client, input) => client.publish({ ...input, close: true })],
];

describe("a closed topic", () => {
  test.each(WAYS)("takes no more messages after %s, and keeps those that it has", async (_, closeWith) => {
    const { http } = await startBroker({ clock: new TestClock() });
    await closeWith(http, { topic: "t", payload: 1 });
    await expect(http.publish({ topic: "t" })).rejects.toMatchObject(CLOSED);
    await http.publish({ topic: "t.below", payload: 2 });
    expect(payloadsOf(messagesOf(await history(http)))).toEqual([1, 2]);
    expect(await topic(http)).toMatchObject({ closedAt: "2030-01-01T00:00:00.000Z", messageCount: 1 });
  });

  test.each(WAYS)("still answers the retry of a publish that succeeded before %s", async (_, closeWith) => {
    const { http } = await startBroker();
    await closeWith(http, { topic: "t", idempotencyKey: "last" });
    const { lastMessageId } = await topic(http);
    expect(await http.publish({ topic: "t", idempotencyKey: "last", close: true })).toBe(lastMessageId);
    await expect(http.publish({ topic: "t", idempotencyKey: "new" })).rejects.toMatchObject(CLOSED);
  });

  test("is not changed by being closed again", async () => {
    const clock = new TestClock();
    const { http } = await startBroker({ clock });
    const first = await closeTopic(http);
    clock.advance(1000);
    expect(await closeTopic(http)).toEqual(first);
  });

  test("need never have had a message", async () => {
    const { http, connect } = await startBroker();
    expect(await closeTopic(http)).toMatchObject({ name: "t", messageCount: 0, lastMessageId: null });
    await expect(http.publish({ topic: "t" })).rejects.toMatchObject(CLOSED);
    expect(await messages(connect(), { topics: ["t"] }).ended()).toBeUndefined();
  });

  test("fails the whole of a batch, also one that closes it on the way", async () => {
    const { http } = await startBroker();
    const closing = [{ topic: "u" }, { topic: "t" }, { topic: "t", close: true }];
    await expect(http.publishAll([...closing, { topic: "t" }])).rejects.toMatchObject(CLOSED);
    expect([await topic(http), await topic(http, "u")]).toEqual([null, null]);

    await http.publishAll(closing);
    await expect(http.publishAll([{ topic: "u" }, { topic: "t" }])).rejects.toMatchObject(CLOSED);
    const page = await history(http, {}, "messages { closesTopic }");
    expect(page.messages.map((message) => message.closesTopic)).toEqual([false, false, true]);
  });

  test("is open again once it has been deleted", async () => {
    const { http, connect } = await startBroker();
    await closeTopic(http);
    await deleteTopic(http);
    const socket = connect();
    const reader = messages(socket, { topics: ["t"] });
    await subscribed(socket);
    for (const payload of [1, 2]) {
      await http.publish({ topic: "t", payload });
      expect(await reader.next()).toMatchObject({ payload });
    }
  });

  test.each(["t.*", "$replies.1", ""])("cannot be named %j", async (name) => {
    await expect(closeTopic((await startBroker()).http, name)).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
  });
});

describe("a subscription", () => {
  test("to a topic that was closed before completes once it has drained it", async () => {
    const { http, connect } = await startBroker();
    await http.publishAll(numbered(2500));
    await closeTopic(http);
    const socket = connect();
    const fromOldest = messages(socket, { topics: ["t"], lastMessageId: "0" });
    const paged = pages(socket, { topics: ["t"], lastMessageId: "0" });
    const fromNow = pages(socket, { topics: ["t"] });

    for (const reader of [fromOldest, paged, fromNow]) expect(await reader.ended()).toBeUndefined();
    expect(payloadsOf(fromOldest.items)).toEqual(payloadsOf(numbered(2500)));
    expect(messagesOf(paged.items)).toEqual(fromOldest.items);
    expect(paged.items.at(-1).hasMore).toBe(false);
    expect(fromNow.items).toMatchObject([{ messages: [], hasMore: false }]);
  });

  test.each(WAYS)("on any node gets the last message and completes at %s", async (_, closeWith) => {
    const nodes = await startPair();
    const sockets = nodes.map((node) => node.connect());
    const readers = sockets.map((socket) => messages(socket, { topics: ["t"] }));
    const filtered = messages(sockets[1], { topics: ["t"], filter: { path: "payload", eq: "other" } });
    await Promise.all(sockets.map(subscribed));
    await closeWith(nodes[0].http, { topic: "t", payload: "last" });

    for (const reader of [...readers, filtered]) expect(await reader.ended()).toBeUndefined();
    expect([...readers, filtered].map(({ items }) => payloadsOf(items))).toEqual([["last"], ["last"], []]);
    expect(nodes.map(({ broker }) => hasReaders(broker))).toEqual([false, false]);
  });

  test("to several topics completes only with the last of them, and one with a wildcard never", async () => {
    const { http, connect } = await startBroker();
    await closeTopic(http, "a");
    const socket = connect();
    const exact = messages(socket, { topics: ["a", "b", "c.1"] });
    const wild = messages(socket, { topics: ["b", "c.*"] });
    await subscribed(socket);

    await http.publish({ topic: "b", payload: 1, close: true });
    await exact.next();
    await http.publish({ topic: "c.1", payload: 2, close: true });
    expect(await exact.ended()).toBeUndefined();
    expect(payloadsOf(exact.items)).toEqual([1, 2]);
    await http.publish({ topic: "c.2", payload: 3 });
    expect(payloadsOf(await wild.take(3))).toEqual([1, 2, 3]);
  });

  test("to latest values gives the final state and completes", async () => {
    const { http, connect } = await startBroker();
    await http.publishAll(values("a=1 b=2 a=3"));
    await closeTopic(http);
    const reader = latestMessages(connect(), { topics: ["t"] });
    expect(await reader.ended()).toBeUndefined();
    expect(written(reader.items)).toBe("b=2 a=3");
  });
});

describe("a paused reader", () => {
  const ONE = { limit: 1, maxBytes: 1e6 };

  async function setUp() {
    const clock = new TestClock();
    const [node, other] = await startPair({ clock, cleanupInterval: 1e9 });
    await node.http.run('mutation { putPolicy(input: { pattern: "t", deleteAfterClose: "1s" }) { pattern } }');
    /** Reads one page from the oldest, and gives a function that reads the others until the tail ends. */
    const pause = async () => {
      const { tail } = await other.broker.subscribe(caller(), { topics: ["t"], lastMessageId: "0" });
      onTestFinished(() => tail.close());
      await tail.ready();
      await tail.read(ONE);
      return async () => {
        const found = [];
        await other.broker.head();
        while (await tail.ready()) found.push(await tail.read(ONE));
        return {
          payloads: messagesOf(found).map((message) => message.payloadText),
          gaps: found.flatMap(({ gap }) => gap?.reason ?? []),
        };
      };
    };
    const collect = async () => {
      await other.broker.head();
      clock.advance(1000);
      await node.broker.cleanup.run();
      expect(await topic(node.http)).toBeNull();
    };
    return { http: node.http, pause, collect };
  }

  test("gets all that came before the topic closed, and then ends", async () => {
    const { http, pause } = await setUp();
    const resume = await pause();
    await http.publishAll(numbered(3));
    await closeTopic(http);
    expect(await resume()).toEqual({ payloads: ["0", "1", "2"], gaps: [] });
  });

  test("ends although the topic was closed and collected meanwhile", async () => {
    const { http, pause, collect } = await setUp();
    await http.publishAll(numbered(1));
    const resume = await pause();
    await closeTopic(http);
    await collect();
    expect(await resume()).toEqual({ payloads: [], gaps: [] });
  });

  test("of a topic that was closed before it began is told what collection took, and ends", async () => {
    const { http, pause, collect } = await setUp();
    await http.publishAll(numbered(3));
    await closeTopic(http);
    const resume = await pause();
    await collect();
    expect(await resume()).toEqual({ payloads: [], gaps: ["RETENTION"] });
  });

  test("is told what a deletion took, although the topic was then closed with no message", async () => {
    const { http, pause } = await setUp();
    const resume = await pause();
    await http.publishAll(numbered(3));
    await deleteTopic(http);
    await closeTopic(http);
    expect(await resume()).toEqual({ payloads: [], gaps: ["DELETED"] });
  });
});

test("a waiting read ends when its topic closes, and does not wait on one that is closed", async () => {
  // The clock stands still, so no wait ends by running out.
  const [node, other] = await startPair({ clock: new TestClock() });
  const read = () => history(other.http, { topics: ["t"], wait: "50s" });
  const waiting = read();
  await someoneWaitsOn(other.connect(), "t");
  await closeTopic(node.http);
  for (const page of [await waiting, await read()]) expect(page).toMatchObject({ messages: [], hasMore: false });
});
