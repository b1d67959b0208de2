import { once } from "node:events";
import { expect, test } from "vitest";
import { caller, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { bearer, startGuarded } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";
import { rawDealer, WITH_ZEROMQ } from "../../support/transports/zeromq.js";

const PAGES = `subscription ($key: String = "mine", $topics: [String!]! = ["t"], $until: DateTime) {
  pages(topics: $topics, resumeKey: $key, until: $until) { messages { id } }
}`;
const MESSAGES = 'subscription ($from: ID) { messages(topics: ["t"], resumeKey: "mine", lastMessageId: $from) { id } }';
const idsIn = (page) => page.messages.map(({ id }) => id);

/** Subscribes on a new socket. `replayed` has the ids in the first page. */
async function join({ url, http }, variables = {}, options = {}) {
  const reader = await rawSocket(url, options);
  reader.start("1", PAGES, variables);
  return {
    ...reader,
    replayed: idsIn(await reader.nextValue()),
    answerPing: async () => reader.send({ ...(await reader.pings.next()), type: "pong" }),
    async leave() {
      reader.socket.close();
      await reader.closed;
      // The broker may see the close after we do, and saves the position ahead of a later commit.
      await http.publish({ topic: "elsewhere" });
    },
  };
}

async function visit(broker, variables = {}, options = {}) {
  const reader = await join(broker, variables, options);
  await reader.leave();
  return reader.replayed;
}

test("a key is remembered whatever the id, for its own selection alone, and through a restart", async () => {
  const database = newDatabase();
  const before = await startBroker(database);
  await visit(before);
  await before.stop();
  const after = await startBroker(database);
  const missed = await after.http.publish({ topic: "t" });

  expect(await visit(after, { key: "another" })).toEqual([]);
  expect(await visit(after, { topics: ["t", "u"] })).toEqual([]);
  expect(await visit(after)).toEqual([missed]);
});

test("a key outlives its client's complete, which confirms nothing", async () => {
  const broker = await startBroker();
  await visit(broker);
  const unconfirmed = await broker.http.publish({ topic: "t" });
  const reader = await join(broker);
  reader.send({ id: "1", type: "complete" });
  await reader.answerPing();
  await reader.leave();
  const missed = await broker.http.publish({ topic: "t" });

  expect(await visit(broker)).toEqual([unconfirmed, missed]);
});

test("a subscription that has reached until gives its last messages again only until they are confirmed", async () => {
  const clock = new TestClock();
  const broker = await startBroker({ clock });
  const variables = { until: clock.now() + 1000 };
  await visit(broker, variables);
  const last = await broker.http.publish({ topic: "t" });
  clock.advance(2000);
  await broker.http.publish({ topic: "t" });

  expect(await visit(broker, variables)).toEqual([last]);
  const reader = await join(broker, variables);
  expect(await reader.frames.next()).toEqual({ id: "1", type: "complete" });
  await reader.answerPing();
  await reader.leave();
  expect(await visit(broker, variables)).toEqual([]);
});

test("a gap is reported under a key until the client says where to go on", async () => {
  const broker = await startBroker();
  await broker.broker.topics.putPolicy(caller(), { pattern: "t", maxMessages: 1 });
  await visit(broker);
  const [, kept] = await broker.http.publishAll([{ topic: "t" }, { topic: "t" }]);
  await broker.broker.cleanup.run();
  const reader = await rawSocket(broker.url);

  let gap: { throughId: string };
  for (const id of ["1", "2"]) {
    reader.start(id, MESSAGES);
    const [{ extensions }] = (await reader.frames.next()).payload;
    expect(extensions.code).toBe("GAP");
    gap = extensions.gap;
    reader.send({ ...(await reader.pings.next()), type: "pong" });
  }
  reader.start("3", MESSAGES, { from: gap.throughId });
  expect(await reader.nextValue()).toEqual({ id: kept });
});

test("two users' equal keys are two records", async () => {
  const { url, admin, as } = await startGuarded();
  const visitAs = async (user: string) =>
    visit({ url, http: admin }, {}, { headers: bearer((await as(user, { subscribe: ["t"] })).token) });
  await visitAs("ann");
  const missed = await admin.publish({ topic: "t" });

  expect([await visitAs("bob"), await visitAs("ann")]).toEqual([[], [missed]]);
});

test("a bare pong confirms nothing, and neither does a pong frame with another payload", async () => {
  const broker = await startBroker();
  await visit(broker);
  const published = await broker.http.publish({ topic: "t" });
  const answerWith = async (payloadFor) => {
    const reader = await join(broker, {}, { autoPong: false });
    await reader.pings.next();
    reader.send({ type: "pong" });
    const [payload] = await once(reader.socket, "ping");
    reader.socket.pong(payloadFor(payload));
    await reader.leave();
    return reader.replayed;
  };

  expect(await answerWith(() => "")).toEqual([published]);
  expect(await answerWith((payload) => `${payload}0`)).toEqual([published]);
  expect(await answerWith((payload) => payload)).toEqual([published]);
  expect(await visit(broker)).toEqual([]);
});

test("a key works over ZeroMQ, and is the same key there", async () => {
  const broker = await startBroker(WITH_ZEROMQ);
  await visit(broker);
  const confirmed = await broker.http.publish({ topic: "t" });
  const dealer = rawDealer(broker.zeromq);
  await dealer.init();
  await dealer.start("7", PAGES);
  expect(idsIn((await dealer.next()).payload.data.pages)).toEqual([confirmed]);
  for (let count = 0; count < 2; count++) {
    await dealer.send({ type: "ping" });
    await dealer.next();
  }

  expect(await visit(broker)).toEqual([]);
});

test("an empty key is refused, and so is a key over HTTP, where nothing could confirm it", async () => {
  const { url } = await startBroker();
  const reader = await rawSocket(url);
  reader.start("1", PAGES, { key: " " });
  expect((await reader.frames.next()).payload).toMatchObject([
    { message: expect.stringContaining("resumeKey is empty") },
  ]);

  const response = await fetch(`${url}/graphql?query=${encodeURIComponent(PAGES)}`, {
    headers: { accept: "text/event-stream" },
  });
  expect(await response.text()).toMatch(/resumeKey needs a WebSocket or ZeroMQ.*BAD_USER_INPUT/);
});
