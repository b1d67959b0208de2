import { describe, expect, test } from "vitest";
import { caller, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import {
  allLatestPages,
  compact,
  latestMessages,
  latestPage,
  latestPages,
  removedKeys,
  stateAfter,
  values,
  written,
} from "../../support/features/latest.js";
import { someoneWaitsOn } from "../../support/features/presence.js";
import { history, messagesOf } from "../../support/reading.js";

const SMALL = { path: "payload", lt: 10 };

async function setUp(text: string) {
  const clock = new TestClock();
  const server = await startBroker({ clock, cleanupInterval: 1e9 });
  const publish = (more: string) => server.http.publishAll(values(more));
  return { ...server, clock, publish, ids: await publish(text) };
}

describe("a first read", () => {
  test("gives each key's newest value in id order, and every message without a key, but no removed key", async () => {
    const { http } = await setUp("a=1 b=2 =3 c=4 a=5 =null c=null =6 d=null d=7");
    const page = await latestPage(http);
    expect(written(page.messages)).toBe("b=2 =3 a=5 =null =6 d=7");
    expect(page).toMatchObject({ hasMore: false, removed: [], gap: null, lastMessageId: page.head });
  });

  test("keeps a key apart for each topic and owner", async () => {
    const { http, broker } = await setUp("k=0");
    const places = [{ topic: "t" }, { topic: "u" }, { topic: "t", owner: "ann" }, { topic: "t", owner: "bob" }];
    for (const payload of [1, 2]) await http.publishAll(places.map((place) => ({ ...place, key: "k", payload })));
    await http.publish({ topic: "t", owner: "bob", key: "k" });

    expect((await latestPage(http)).messages).toMatchObject([
      { topic: "t", owner: null, payload: 2 },
      { topic: "u", owner: null, payload: 2 },
      { topic: "t", owner: "ann", payload: 2 },
    ]);
    const request = { topics: ["t"], latestPerKey: true, promiscuous: false, lastMessageId: "1", limit: 9, waitMs: 0 };
    const own = await broker.history(caller("ann"), request);
    expect(own).toMatchObject({ messages: [{ owner: null }, { owner: "ann" }], removed: [] });
  });

  test("tells apart keys that differ only in what text columns cannot hold", async () => {
    const { http } = await setUp("a=0");
    const keys = ["", "a\0", "a\0b", "a\ud800", "a\ud801", "a\n", "A"];
    for (const payload of [1, 2]) await http.publishAll(keys.map((key) => ({ topic: "u", key, payload })));
    expect((await latestPage(http, { topics: ["u"] })).messages).toMatchObject(
      keys.map((key) => ({ key, payload: 2 })),
    );
  });

  test("chooses the latest before it filters, so an old value never stands in", async () => {
    const { http } = await setUp("a=1 b=20 a=30 b=2");
    expect(await latestPage(http, { filter: SMALL })).toMatchObject({ messages: [{ key: "b" }], removed: [] });
  });

  test("in pages gives the state as it was at the first, and then the changes since", async () => {
    const { http, publish } = await setUp("a=1 b=2 c=3 d=4 d=null");
    const first = await latestPage(http, { limit: 1 });
    await publish("a=null c=5");

    const rest = await allLatestPages(http, { limit: 1, lastMessageId: first.lastMessageId });
    expect(written(messagesOf([first, ...rest]))).toBe("a=1 b=2 c=3");
    expect(rest.flatMap(removedKeys)).toEqual([]);
    const changes = await latestPage(http, { lastMessageId: rest.at(-1).lastMessageId });
    expect([written(changes.messages), removedKeys(changes)]).toEqual(["a=null c=5", ["a"]]);
  });

  test("gets through more old values than one page may scan", async () => {
    const { http } = await setUp(`${"a=1 ".repeat(7000)}a=2`);
    const found = await allLatestPages(http);
    expect(found[0]).toMatchObject({ messages: [], hasMore: true });
    expect(written(messagesOf(found))).toBe("a=2");
  });

  test("backwards gives the same values, and scrolling turns up no older ones", async () => {
    const { http } = await setUp("a=1 b=2 c=3 =4 a=5 c=null b=6");
    const found = await allLatestPages(http, { newestFirst: true, limit: 1 });
    expect(written(messagesOf(found))).toBe("b=6 a=5 =4");
  });

  test.each([
    [false, "b=2 a=3"],
    [true, "a=3 b=2"],
  ])("with until gives the state as it was then (newestFirst: %s)", async (newestFirst, expected) => {
    const { http, clock, publish } = await setUp("a=1 b=2 a=3");
    clock.advance(1000);
    await publish("a=4 b=null");
    const found = await allLatestPages(http, { until: clock.now(), newestFirst, limit: 1 });
    expect(written(messagesOf(found))).toBe(expected);
  });

  test("with since leaves out the keys that have not changed since", async () => {
    const { http, clock, publish } = await setUp("a=1 b=2 c=3");
    clock.advance(1000);
    await publish("a=4 b=null a=5");
    const page = await latestPage(http, { since: clock.now() });
    expect([written(page.messages), page.removed]).toEqual(["a=5", []]);
  });

  test("of an empty state waits for the first change", async () => {
    const { http, connect, publish } = await setUp("a=1 a=null");
    const waiting = latestPage(http, { topics: ["t"], wait: "50s" });
    await someoneWaitsOn(connect(), "t");
    await publish("b=2");
    expect(written((await waiting).messages)).toBe("b=2");
  });
});

describe("a reader that resumes", () => {
  test("gets each changed key once, and hears of those that are null or no longer pass", async () => {
    const { http, ids } = await setUp("a=1 b=2 c=3 d=4 a=5 a=6 b=null c=70");
    const all = await latestPage(http, { lastMessageId: ids[3] });
    expect([written(all.messages), removedKeys(all)]).toEqual(["a=6 b=null c=70", ["b"]]);
    const small = await latestPage(http, { lastMessageId: ids[3], filter: SMALL });
    expect(written(small.messages)).toBe("a=6");
    expect(small.removed).toEqual(["b", "c"].map((key) => ({ topic: "t", key })));
  });

  test("stops waiting when a key is removed, though no message passes", async () => {
    const { http, connect, publish, ids } = await setUp("a=1");
    const waiting = latestPage(http, { topics: ["t"], lastMessageId: ids[0], filter: SMALL, wait: "50s" });
    await someoneWaitsOn(connect(), "t");
    await publish("a=50");
    expect(await waiting).toMatchObject({ messages: [], removed: [{ key: "a" }] });
  });

  test("gets removed keys within the page's budget of bytes, and all of them in the end", async () => {
    const { http } = await startBroker({ maxPageBytes: 4000 });
    const keys = Array.from({ length: 30 }, (_, index) => String(index).padEnd(1000, "k"));
    const lastMessageId = await http.run("{ head }");
    await http.publishAll(keys.map((key) => ({ topic: "t", key, payload: 50 })));
    const found = await allLatestPages(http, { lastMessageId, filter: SMALL });
    expect(Math.max(...found.map((page) => page.removed.length))).toBe(4);
    expect(found.flatMap(removedKeys)).toEqual(keys);
  });

  test("is told of no removed keys unless it asked for latest values", async () => {
    const { http, ids } = await setUp("a=1 a=null");
    expect(await history(http, { lastMessageId: ids[0] }, "removed { key }")).toEqual({ removed: [] });
  });
});

describe("a subscription", () => {
  test("to messages gives the state and then every change, nulls included", async () => {
    const { connect, publish } = await setUp("a=1 b=2 a=3 c=4 c=null");
    const reader = latestMessages(connect());
    expect(written(await reader.take(2))).toBe("b=2 a=3");
    await publish("a=5 a=6 b=null");
    expect(written(await reader.take(3))).toBe("a=5 a=6 b=null");
  });

  test("to pages says when the state is whole, even an empty one", async () => {
    const { connect } = await setUp("a=1 b=2 c=3 d=4 d=null");
    const socket = connect();
    const found = await latestPages(socket, { limit: 2 }).take(2);
    expect(found.map((page) => [written(page.messages), page.hasMore])).toEqual([
      ["a=1 b=2", true],
      ["c=3", false],
    ]);
    expect(await latestPages(socket, { topics: ["none"] }).next()).toMatchObject({ messages: [], hasMore: false });
  });

  test("ends a page with the state, however much has been published since it began", async () => {
    const { broker, publish } = await setUp("a=1 b=2");
    const { tail } = await broker.subscribe(caller(), { topics: ["t"], latestPerKey: true });
    await publish("a=3 b=null");
    const size = { limit: 100, maxBytes: 1e6 };
    const [state, changes] = [await tail.read(size), await tail.read(size)];
    tail.close();
    expect(state).toMatchObject({ messages: [{ payloadText: "1" }, { payloadText: "2" }], hasMore: false });
    expect(changes).toMatchObject({ messages: [{ key: "a" }, { key: "b" }], removed: [{ key: "b" }] });
  });

  test("lists a key as removed only if its last change in the page removes it", async () => {
    const { connect, publish } = await setUp("a=1");
    const reader = latestPages(connect(), { filter: SMALL });
    await reader.next();
    await publish("a=null a=2 b=3 b=40 c=50 c=5 =60");
    const page = await reader.next();
    expect([written(page.messages), removedKeys(page)]).toEqual(["a=2 b=3 c=5", ["b"]]);
  });

  test("completes at until, with the state as it was then", async () => {
    const { connect, clock, publish } = await setUp("a=1 a=2");
    clock.advance(1000);
    await publish("a=3");
    const reader = latestMessages(connect(), { until: clock.now() });
    expect(await reader.ended()).toBeUndefined();
    expect(written(reader.items)).toBe("a=2");
  });
});

describe("removal from the log", () => {
  test("of a latest value by its ttl does not bring an older one back, before or after cleanup", async () => {
    const { http, broker, clock, ids, publish } = await setUp("a=1 a=2 b=3");
    await http.publish({ topic: "t", key: "a", payload: 4, ttl: "1s" });
    expect(written((await latestPage(http)).messages)).toBe("b=3 a=4");

    clock.advance(1000);
    expect(written((await latestPage(http)).messages)).toBe("b=3");
    expect(await latestPage(http, { lastMessageId: ids[2] })).toMatchObject({ messages: [], removed: [{ key: "a" }] });
    await broker.cleanup.run();
    expect(await http.run('{ topic(name: "t") { messageCount } }')).toEqual({ messageCount: 3 });
    expect(written((await latestPage(http)).messages)).toBe("b=3");

    await publish("a=5");
    expect(written((await latestPage(http)).messages)).toBe("b=3 a=5");
  });

  test.each(["t", ">"])("by compaction during a read of %s is no gap, and leaves no key out", async (topic) => {
    const { http, broker, publish } = await setUp("a=1 b=2 c=3 d=4");
    await compact(http);
    const read = { topics: [topic], limit: 1 };
    const found = [await latestPage(http, read)];
    await publish("a=null b=5 c=null");
    await broker.cleanup.run();
    expect(await http.run('{ topic(name: "t") { messageCount } }')).toEqual({ messageCount: 4 });

    found.push(...(await allLatestPages(http, { ...read, lastMessageId: found[0].lastMessageId })));
    expect(stateAfter(found)).toEqual({ "t/b": 5, "t/d": 4 });
    expect(found.filter((page) => page.gap !== null)).toEqual([]);
  });

  test("by compaction keeps a subscription reading only until it is past what has been compacted", async () => {
    const { http, broker, publish } = await setUp("a=1 b=2");
    await compact(http);
    const { tail } = await broker.subscribe(caller(), { topics: ["t"], latestPerKey: true });
    const next = async () => {
      const { messages, hasMore } = await tail.read({ limit: 9, maxBytes: 1e6 });
      return [messages.map(({ key, payloadText }) => `${key}=${payloadText}`).join(" "), hasMore];
    };
    await publish("b=3");
    await broker.cleanup.run();
    expect(await next()).toEqual(["a=1", true]);
    expect(await next()).toEqual(["b=3", false]);
    tail.close();
  });

  test("by compaction does not prolong a read for changes that have yet to be compacted", async () => {
    const { http, broker, publish } = await setUp("a=0 a=1 b=2");
    await compact(http);
    await broker.cleanup.run();
    const { lastMessageId } = await latestPage(http, { limit: 1 });
    await publish("b=3");
    expect(await latestPage(http, { lastMessageId })).toMatchObject({ messages: [{ payload: 2 }], hasMore: false });
  });
});
