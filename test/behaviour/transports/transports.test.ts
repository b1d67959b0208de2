import { describe, expect, test, vi } from "vitest";
import { hasReaders, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { eventually } from "../../support/eventually.js";
import { startTap } from "../../support/network/tap.js";
import { idsOf, numbered, payloadsOf } from "../../support/reading.js";
import { postEvents, untilListeners } from "../../support/transports/events.js";
import { TRANSPORTS } from "../../support/transports/transports.js";

const OLDEST = { lastMessageId: "0" };
/** A WebSocket ping, a keep-alive, a comment, an empty part and a protocol ping. */
const HEARTBEATS = {
  websocket: "\x89\x00",
  "legacy-websocket": '{"type":"ka"}',
  sse: "\n:\n\n",
  multipart: "\r\n\r\n{}\r\n--graphql",
  zeromq: '{"type":"ping"}',
};

// Not side by side, since fixtures belong to the test that is running.
describe.each(TRANSPORTS)("$name", ({ read, listedAs, settings, urlOf }) => {
  const start = async (options = {}) => {
    const server = await startBroker({ ...settings, ...options });
    return { ...server, url: urlOf(server), httpUrl: server.url };
  };

  test("replays what is stored and goes on live, in order and once each", async () => {
    const { url, http } = await start();
    const stored = await http.publishAll(numbered(1200));
    const reader = read(url, { lastMessageId: stored[99] });
    const meanwhile = await http.publishAll(numbered(100));
    expect(idsOf(await reader.take(1200))).toEqual([...stored.slice(100), ...meanwhile]);

    const payload = "line\nbreaks\r\n--graphql\r\n\r\ndata: \u2028 é 🌊";
    const id = await http.publish({ topic: "t", payload });
    expect(await reader.next()).toEqual({ id, topic: "t", payload });
  });

  test("from now, gives only later messages that match the patterns and the filter", async () => {
    const { url, http } = await start();
    await http.publish({ topic: "t", payload: { n: 9 } });
    const reader = read(url, { topics: ["t", "u.*"], filter: { path: "payload.n", gt: 1 } });
    await untilListeners(http, 1);

    const topics = ["t", "t", "v", "u.a"];
    await http.publishAll(topics.map((topic, index) => ({ topic, payload: { n: index + 1 } })));
    expect(payloadsOf(await reader.take(2))).toEqual([{ n: 2 }, { n: 4 }]);
  });

  test("numbers keep every digit on the wire", async () => {
    const { url, httpUrl } = await start();
    const tap = await startTap(url);
    const payload = "[9007199254740993,1e400,1.0,-0]";
    await postEvents(httpUrl, "topic=t", payload);

    await read(tap.url, OLDEST).next();
    expect(tap.text()).toContain(`"payload":${payload}`);
  });

  test("completes at until, and once its topics are closed and drained", async () => {
    const clock = new TestClock();
    const { url, http } = await start({ clock });
    const timed = read(url, { topics: ["t", "u"], until: new Date(clock.now() + 1000).toISOString() });
    const closing = read(url);
    await untilListeners(http, 2);
    await http.publish({ topic: "t", payload: "early" });
    clock.advance(1000);
    await http.publish({ topic: "t", payload: "late", close: true });

    expect([await timed.ended(), await closing.ended()]).toEqual([undefined, undefined]);
    expect(payloadsOf(timed.items)).toEqual(["early"]);
    expect(payloadsOf(closing.items)).toEqual(["early", "late"]);
  });

  test("bad input and limits give the same codes as on every other transport", async () => {
    const { url } = await start({ maxPatterns: 2, maxFilterTerms: 2 });
    const term = { path: "key", eq: "a" };
    for (const [args, code, cause] of [
      [{ topics: ["a..b"] }, "BAD_USER_INPUT", "empty segment"],
      [{ lastMessageId: "latest" }, "BAD_USER_INPUT", "is not an id"],
      [{ lastMessageId: "9000000000000000" }, "BAD_USER_INPUT", "beyond the head"],
      [{ until: "2030-02-30T00:00:00Z" }, "BAD_USER_INPUT", "does not exist"],
      [{ filter: { path: "body", eq: 1 } }, "BAD_USER_INPUT", "not a filter path"],
      [{ filter: { path: "key", equals: 1 } }, "BAD_USER_INPUT", "equals"],
      [{ topics: ["a", "b", "c"] }, "LIMIT_EXCEEDED", "--max-patterns"],
      [{ filter: { or: [term, term, term] } }, "LIMIT_EXCEEDED", "--max-filter-terms"],
    ]) {
      expect(await read(url, args).ended()).toMatchObject([
        { message: expect.stringContaining(cause), extensions: { code } },
      ]);
    }
  });

  test("a reader whose messages are gone is told of the gap", async () => {
    const { url, http } = await start();
    const [seen, lost] = await http.publishAll(numbered(2));
    await http.run('mutation { deleteTopic(name: "t") }');

    expect(await read(url, { lastMessageId: seen }).ended()).toMatchObject([
      { extensions: { code: "GAP", gap: { afterId: seen, throughId: lost, reason: "DELETED" } } },
    ]);
  });

  test("a quiet stream has heartbeats, which its client takes for no message", async () => {
    const { url, http } = await start({ heartbeat: 100 });
    const tap = await startTap(url);
    const reader = read(tap.url, OLDEST);
    await tap.saw(HEARTBEATS[listedAs], 2);

    await http.publish({ topic: "t", payload: "first" });
    expect(await reader.next()).toMatchObject({ payload: "first" });
  });

  test.each(["closes", "is cut off"])("a client is listed until it %s, and then holds nothing", async (how) => {
    const { url, http, broker } = await start();
    const tap = await startTap(url);
    const connections = () => http.run("{ connections { transport topics } }");
    const reader = read(tap.url);
    await untilListeners(http, 1);
    expect(await connections()).toEqual([{ transport: listedAs, topics: ["t"] }]);

    if (how === "is cut off") tap.cut();
    await reader.close();
    await eventually(connections).toEqual([]);
    await untilListeners(http, 0);
    expect(hasReaders(broker)).toBe(false);
  });

  test("a client that leaves while its subscription is opening holds nothing", async () => {
    const { url, http, broker } = await start();
    const subscribe = broker.subscribe.bind(broker);
    const opened = new Promise((resolve) => {
      vi.spyOn(broker, "subscribe").mockImplementation(async (caller, request) => {
        const subscription = await subscribe(caller, request);
        const left = new Promise((leave) => caller.signal.addEventListener("abort", leave));
        resolve();
        await left;
        return subscription;
      });
    });
    const reader = read(url);
    await opened;
    expect(hasReaders(broker)).toBe(true);

    await reader.close();
    await eventually(() => hasReaders(broker)).toBe(false);
    await eventually(() => http.run("{ connections { id } }")).toEqual([]);
  });
});
