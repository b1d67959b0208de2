import { describe, expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { idsOf, messages, messagesOf, numbered, pages, payloadsOf, subscribed } from "../../support/reading.js";

describe.each([
  ["messages", messages, (items) => items],
  ["pages", pages, messagesOf],
])("%s", (_, subscribe, flatten) => {
  const received = (inbox) => payloadsOf(flatten(inbox.items));
  const throughMarker = async (inbox) => {
    await inbox.until(() => received(inbox).includes("marker"));
    return received(inbox).slice(0, -1);
  };

  /** A log of 0, 1 and 2, a second apart, with the clock a second after the last. */
  async function setUp() {
    const clock = new TestClock();
    const socket = (await startBroker({ clock })).connect();
    const start = clock.now();
    const ids = [];
    for (const input of numbered(3)) {
      ids.push(await socket.publish(input));
      clock.advance(1000);
    }
    return { clock, socket, start, ids, publish: (payload, topic = "t") => socket.publish({ topic, payload }) };
  }

  test("starts from now, the oldest, a position or a time, and goes on live", async () => {
    const { socket, start, ids, publish } = await setUp();
    const cases = [
      [{}, []],
      [{ lastMessageId: null, since: null, until: null, filter: null }, []],
      [{ lastMessageId: "0" }, [0, 1, 2]],
      [{ lastMessageId: ids[0] }, [1, 2]],
      [{ lastMessageId: ids[2] }, []],
      [{ since: start + 1000 }, [1, 2]],
      [{ since: start + 1000, lastMessageId: ids[1] }, [2]],
      [{ since: start + 2000, lastMessageId: "0" }, [2]],
    ];
    const inboxes = cases.map(([args]) => subscribe(socket, args));
    await subscribed(socket);
    await publish("marker");
    expect(await Promise.all(inboxes.map(throughMarker))).toEqual(cases.map(([, expected]) => expected));
  });

  test("holds to a since that is still to come", async () => {
    const { clock, socket, publish } = await setUp();
    const inbox = subscribe(socket, { since: clock.now() + 1000 });
    await subscribed(socket);
    await publish("early");
    clock.advance(1000);
    await publish("marker");
    expect(await throughMarker(inbox)).toEqual([]);
  });

  test("completes at an until that has passed, whether or not a message follows it", async () => {
    const { socket, start } = await setUp();
    for (const [args, expected] of [
      [{ lastMessageId: "0", until: start + 2000 }, [0, 1]],
      [{ lastMessageId: "0", until: start + 2001 }, [0, 1, 2]],
      [{ lastMessageId: "0", until: start }, []],
      [{ since: start + 2000, until: start + 1000 }, []],
      [{ until: start + 2000 }, []],
    ]) {
      const inbox = subscribe(socket, args);
      expect(await inbox.ended()).toBeUndefined();
      expect(received(inbox)).toEqual(expected);
    }
  });

  test("completes when until comes, on a silent topic too, and nothing earlier is published after", async () => {
    const { clock, socket, publish } = await setUp();
    const until = clock.now() + 86_400_000;
    const busy = subscribe(socket, { until });
    const silent = subscribe(socket, { until, topics: ["silent"] });
    await subscribed(socket);
    clock.advance(86_399_999);
    await publish("in time");
    expect([busy.end, silent.end]).toEqual([undefined, undefined]);

    clock.advance(1);

    expect([await busy.ended(), await silent.ended()]).toEqual([undefined, undefined]);
    expect([received(busy), received(silent)]).toEqual([["in time"], []]);
    clock.step(-5000);
    expect(await socket.run('mutation { publish(input: {topic: "t"}) { message { createdAt } } }')).toEqual({
      message: { createdAt: new Date(until).toISOString() },
    });
  });

  test("completes at the first message from until on, without giving it", async () => {
    const { clock, socket, publish } = await setUp();
    const inbox = subscribe(socket, { until: clock.now() + 1000 });
    await subscribed(socket);
    await publish("in time");
    clock.step(1000);
    await publish("late");
    expect(await inbox.ended()).toBeUndefined();
    expect(received(inbox)).toEqual(["in time"]);
  });

  test("gives a message once where patterns overlap, and covers topics made later", async () => {
    const { socket, publish } = await setUp();
    await publish("stored", "a.b");
    const inbox = subscribe(socket, { topics: ["a.b", "a.*", "a.>", "*.b", "a.b"], lastMessageId: "0" });
    await inbox.until(() => received(inbox).length > 0);
    for (const topic of ["a.b", "a", "a.new.deep", "A.c", "new.b", "new.b.c"]) await publish(topic, topic);
    await publish("marker", "a.b");
    expect(await throughMarker(inbox)).toEqual(["stored", "a.b", "a.new.deep", "new.b"]);
  });

  test("filters stored and live messages alike", async () => {
    const { socket, publish } = await setUp();
    const inbox = subscribe(socket, { filter: { not: { path: "payload", in: [1, 3] } }, lastMessageId: "0" });
    await inbox.until(() => received(inbox).length === 2);
    for (const payload of [3, 4, "marker"]) await publish(payload);
    expect(await throughMarker(inbox)).toEqual([0, 2, 4]);
  });
});

test("the first page comes at once, and later ones only with news", async () => {
  const socket = (await startBroker()).connect();
  const head = await socket.publish({ topic: "t" });
  const inbox = pages(socket, { topics: ["t"], filter: { path: "payload", eq: "marker" } });
  expect(await inbox.next()).toEqual({ messages: [], lastMessageId: head, hasMore: false, head, gap: null });

  await socket.publish({ topic: "t" });
  await socket.publish({ topic: "other" });
  const id = await socket.publish({ topic: "t", payload: "marker" });

  expect(await inbox.next()).toMatchObject({ messages: [{ id }], lastMessageId: id, hasMore: false, head: id });
});

test("pages keep to their limit, null meaning 100, and have more until the reader has caught up", async () => {
  const socket = (await startBroker()).connect();
  const ids = await socket.publishAll(numbered(200));
  const shapes = (list) => list.map((page) => `${page.messages.length} ${page.hasMore}`);
  const inbox = pages(socket, { lastMessageId: "0", limit: 80 });

  expect(shapes(await inbox.take(3))).toEqual(["80 true", "80 true", "40 false"]);
  expect(shapes(await pages(socket, { lastMessageId: "0", limit: null }).take(2))).toEqual(["100 true", "100 false"]);
  ids.push(...(await socket.publishAll(numbered(81))));
  expect(shapes(await inbox.take(2))).toEqual(["80 true", "1 false"]);
  expect(idsOf(messagesOf(inbox.items))).toEqual(ids);
});

test("a reader whose filter skips a long backlog is told when it has caught up", async () => {
  const socket = (await startBroker()).connect();
  const ids = await socket.publishAll(numbered(15_000));
  expect(await pages(socket, { lastMessageId: "0", filter: { path: "payload", lt: 0 } }).take(2)).toMatchObject([
    { messages: [], hasMore: true },
    { messages: [], hasMore: false, lastMessageId: ids.at(-1) },
  ]);
});
