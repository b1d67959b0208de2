import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Repeater } from "graphql-yoga";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { deferred } from "../../../src/client/waiting.js";
import { toWebSocketUrl } from "../../support/clients.js";
import { EVENTS, setUpApi } from "../../support/features/own-schema.js";
import { Inbox } from "../../support/inbox.js";

const numbers = (pubSub) => () => pubSub.subscribe("n");

/** A client like those of other languages: it counts its ids, and its pongs have no payload. */
async function subscribeAsCounting(url, payload, { id = "1", user, answers = true, ...socketOptions } = {}) {
  const socket = new WebSocket(toWebSocketUrl(url), "graphql-transport-ws", socketOptions);
  onTestFinished(() => socket.terminate());
  const send = (message) => socket.send(JSON.stringify(message));
  const [inbox, pings] = [new Inbox(), new Inbox()];
  socket.on("ping", (data) => pings.push(data));
  socket.on("message", (data) => {
    const message = JSON.parse(data);
    if (message.type === "connection_ack") send({ id, type: "subscribe", payload: { query: EVENTS, ...payload } });
    if (message.type === "ping" && answers) send({ type: "pong" });
    if (message.type === "error") inbox.finish(message.payload);
    else if (message.payload?.errors) inbox.finish(message.payload.errors);
    else if (message.type === "next") inbox.push(message.payload.data.events);
  });
  await once(socket, "open");
  send({ type: "connection_init", payload: { user } });
  return Object.assign(inbox, { socket, pings, send });
}

test.each(["extensions", "variables"])(
  "a resumeKey in the %s resumes a client with counted ids and bare pongs, without repeats",
  async (part) => {
    const { proxy, started, publishAll, untilStored, failOver } = await setUpApi(numbers);
    const payload = { [part]: { resumeKey: randomUUID() } };
    await subscribeAsCounting(proxy.url, payload);
    await started.next();
    await untilStored((await publishAll("n", [1, 2]))[1]);
    await failOver(() => publishAll("n", [3]));
    expect(await (await subscribeAsCounting(proxy.url, payload)).next()).toBe(3);
  },
);

test("a bare pong confirms nothing, and neither does a WebSocket pong with another payload", async () => {
  const { proxy, started, publishAll } = await setUpApi(numbers);
  const payload = { extensions: { resumeKey: randomUUID() } };
  const before = await subscribeAsCounting(proxy.url, payload, { autoPong: false });
  await started.next();
  await publishAll("n", [1]);
  await before.pings.next();
  before.send({ type: "pong" });
  before.socket.pong("unasked");
  before.socket.close();
  await once(before.socket, "close");
  expect(await (await subscribeAsCounting(proxy.url, payload)).next()).toBe(1);
});

test("counted ids alone get no record, so one client never takes another's position", async () => {
  const { proxy, started, publishAll, stored } = await setUpApi(numbers);
  await subscribeAsCounting(proxy.url, {});
  await started.next();
  await publishAll("n", [1]);
  const later = await subscribeAsCounting(proxy.url, {});
  await started.next();
  await publishAll("n", [2]);
  expect(await later.next()).toBe(2);
  expect(await stored()).toEqual([]);
});

test.each(["inbox", "", 7, "x".repeat(300)])("the resumeKey %j, which others might share, is refused", async (key) => {
  const { proxy } = await setUpApi(numbers);
  const inbox = await subscribeAsCounting(proxy.url, { extensions: { resumeKey: key } });
  expect(await inbox.ended()).toMatchObject([
    { message: expect.stringContaining("resumeKey"), extensions: { code: "BAD_USER_INPUT" } },
  ]);
});

test.each([
  ["user", { user: (ctx) => ctx.connectionParams.user }],
  ["resumeKey", { resumeKey: (ctx, { extensions }) => `${ctx.connectionParams.user}/${extensions.resumeKey}` }],
])("with the option %s, two users may choose the same key", async (_, resume) => {
  const { proxy, started, publishAll, failOver, untilStored } = await setUpApi(numbers, { resume });
  const as = (user) => subscribeAsCounting(proxy.url, { extensions: { resumeKey: "inbox" } }, { user });
  await as("ann");
  await started.next();
  await failOver(() => publishAll("n", [1]));

  const bob = await as("bob");
  await started.next();
  await untilStored((await publishAll("n", [2]))[0]);
  expect(bob.items).toEqual([2]);
  expect(await (await as("ann")).take(2)).toEqual([1, 2]);
});

test("operations that share a key keep their own positions, whatever the order of their variables", async () => {
  const { proxy, started, publishAll, failOver, untilStored } = await setUpApi(numbers);
  const resumeKey = randomUUID();
  const subscribe = (variables) => subscribeAsCounting(proxy.url, { variables: { ...variables, resumeKey } });
  await subscribe({ room: 1, side: "left" });
  await started.next();
  await failOver();
  await subscribe({ room: 2, side: "left" });
  await started.next();
  await untilStored((await publishAll("n", [1]))[0]);
  expect(await (await subscribe({ side: "left", room: 1 })).next()).toBe(1);
});

test("a key outlasts a complete, and results that crossed that complete are sent again", async () => {
  const { proxy, started, publishAll } = await setUpApi(numbers);
  const payload = { query: EVENTS, extensions: { resumeKey: randomUUID() } };
  const client = await subscribeAsCounting(proxy.url, payload, { autoPong: false });
  await started.next();
  await publishAll("n", [1]);
  const ping = await client.pings.next();
  client.send({ id: "1", type: "complete" });
  client.socket.pong(ping);
  client.send({ id: "2", type: "subscribe", payload });
  await started.next();
  await publishAll("n", [2]);
  expect(await client.take(3)).toEqual([1, 1, 2]);
});

test("a key outlasts an error, and what a failing merge threw away is sent again", async () => {
  const failure = deferred();
  const others = [failure.promise, new Promise(() => {})];
  const field = (pubSub) => ({
    subscribe: () => Repeater.merge([pubSub.subscribe("n"), others.shift()]),
    async resolve(n) {
      if (n === 2) failure.reject(new Error("The other source has failed."));
      await new Promise(process.nextTick);
      return n;
    },
  });
  const { proxy, started, direct } = await setUpApi(field);
  const payload = { extensions: { resumeKey: randomUUID() } };
  const before = await subscribeAsCounting(proxy.url, payload);
  await started.next();
  await direct.publishBatch([1, 2, 3, 4, 5].map((n) => ({ topic: "n", payload: n })));
  await Promise.all([before.ended(), before.pings.next()]);
  before.socket.close();
  await once(before.socket, "close");

  const after = await subscribeAsCounting(proxy.url, payload);
  await direct.publish({ topic: "n", payload: 6 });
  await after.until((items) => items.includes(6));
  expect([...new Set([...before.items, ...after.items])]).toEqual([1, 2, 3, 4, 5, 6]);
});

test("an id that is used again straight after its complete starts a new subscription, with a record", async () => {
  const { proxy, started, publishAll, failOver } = await setUpApi(numbers);
  const id = randomUUID();
  const before = await subscribeAsCounting(proxy.url, {}, { id, answers: false });
  await started.next();
  await publishAll("n", [1]);
  await before.next();
  before.send({ id, type: "complete" });
  before.send({ id, type: "subscribe", payload: { query: EVENTS } });
  await started.next();
  await failOver(() => publishAll("n", [2]));
  expect(await (await subscribeAsCounting(proxy.url, {}, { id })).next()).toBe(2);
});
