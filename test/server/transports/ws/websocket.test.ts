import { once } from "node:events";
import { expect, onTestFinished, test, vi } from "vitest";
import { hasReaders, startBroker } from "../../../support/broker.js";
import { Inbox } from "../../../support/inbox.js";
import { rawSocket } from "../../../support/transports/raw-socket.js";

const PUBLISH = "mutation ($input: PublishInput!) { publish(input: $input) { id } }";
const PAGES = 'subscription { pages(topics: ["t"]) { hasMore } }';
const INIT = '{"type":"connection_init"}';
const subscribeFrame = JSON.stringify({ id: "1", type: "subscribe", payload: { query: PAGES } });

test("a burst of thousands of mutations on one socket is all answered, in order", async () => {
  const { url } = await startBroker();
  const client = await rawSocket(url);
  const names = Array.from({ length: 5000 }, (_, index) => String(index));
  for (const name of names) client.start(name, PUBLISH, { input: { topic: "t", payload: "x".repeat(200) } });

  const frames = await client.frames.take(2 * names.length);
  expect(frames.map(({ id, type }) => `${type} ${id}`)).toEqual(
    names.flatMap((id) => [`next ${id}`, `complete ${id}`]),
  );
  const ids = frames.filter(({ type }) => type === "next").map(({ payload }) => Number(payload.data.publish.id));
  expect(ids).toEqual(names.map((_, index) => ids[0] + index));
});

test("an operation sent right behind connection_init is answered", async () => {
  const { url } = await startBroker();
  const client = await rawSocket(url, { init: false });
  client.socket.send(INIT);
  client.socket.send(subscribeFrame);
  expect(await client.frames.take(2)).toMatchObject([{ type: "connection_ack" }, { id: "1", type: "next" }]);
});

test("heartbeats drop a peer that has gone silent, and keep one that is only idle", async () => {
  const { url, broker } = await startBroker({ heartbeat: 150 });
  const idle = await rawSocket(url);
  const dead = await rawSocket(url, { autoPong: false });
  dead.start("1", PAGES);

  expect(await dead.closed).toBe(1006);
  await once(idle.socket, "ping");
  await idle.roundTrip();
  expect(hasReaders(broker)).toBe(false);
});

test("pings of either kind are answered with their payload", async () => {
  const client = await rawSocket((await startBroker()).url);
  client.socket.ping("frame");
  expect(String((await once(client.socket, "pong"))[0])).toBe("frame");
  client.send({ type: "ping", payload: { n: 1 } });
  expect(await client.frames.next()).toEqual({ type: "pong", payload: { n: 1 } });
});

test.each([
  ["text that is not JSON", 4400, [INIT, "hello"]],
  ["an unknown type", 4400, [INIT, '{"type":"start","id":"1"}']],
  ["a subscribe without a query", 4400, [INIT, '{"type":"subscribe","id":"1","payload":{}}']],
  ["a message that only servers send", 4400, [INIT, '{"type":"next","id":"1","payload":{}}']],
  ["bytes that are not UTF-8", 4400, [INIT, Buffer.from('{"type":"ping","payload":{"a":"\xff"}}', "latin1")]],
  ["a subscribe before connection_init", 4401, [subscribeFrame]],
  ["an id that is in use", 4409, [INIT, subscribeFrame, subscribeFrame]],
  ["a second connection_init", 4429, [INIT, INIT]],
])("%s closes that socket alone, with %i", async (_, code, frames) => {
  const { url } = await startBroker();
  const bystander = await rawSocket(url);
  const client = await rawSocket(url, { init: false });
  for (const frame of frames) client.socket.send(frame);

  expect(await client.closed).toBe(code);
  await bystander.roundTrip();
});

test("a socket without the subprotocol is closed with 4406", async () => {
  const client = await rawSocket((await startBroker()).url, { init: false, protocols: [] });
  expect(await client.closed).toBe(4406);
});

test("a socket that sends no connection_init for ten seconds is closed with 4408", async () => {
  const { url } = await startBroker();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const [silent, late] = [await rawSocket(url, { init: false }), await rawSocket(url, { init: false })];
  vi.advanceTimersByTime(9999);
  late.socket.send(INIT);
  await late.frames.next();

  vi.advanceTimersByTime(1);
  vi.useRealTimers();
  expect(await silent.closed).toBe(4408);
  await late.roundTrip();
});

test("a syntax error fails its operation alone", async () => {
  const client = (await startBroker()).connect();
  await expect(client.run("{ head")).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
  expect(await client.run("{ head }")).toMatch(/^\d+$/);
});

test.each([
  ["id", "type", "payload"],
  ["id", "payload", "type"],
  ["type", "id", "payload"],
  ["type", "payload", "id"],
  ["payload", "id", "type"],
  ["payload", "type", "id"],
])("an oversized request fails alone, written as %s, %s, %s", async (...order) => {
  const client = await rawSocket((await startBroker({ maxRequestBytes: 2000 })).url);
  const variables = { input: { topic: "t", payload: { text: "x".repeat(3000), id: "not this one" } } };
  for (const id of ["7", "job:7/é=", 'say "when"']) {
    const parts = { id, type: "subscribe", payload: { query: PUBLISH, variables } };
    client.send(Object.fromEntries(order.map((name) => [name, parts[name]])));
    expect(await client.frames.next()).toMatchObject({
      id,
      type: "error",
      payload: [{ extensions: { code: "LIMIT_EXCEEDED", limit: "--max-request-bytes" } }],
    });
  }
  await client.roundTrip();
});

test("a message over four times the request limit closes its socket with 1009", async () => {
  const client = await rawSocket((await startBroker({ maxRequestBytes: 2000 })).url);
  client.start("1", PUBLISH, { input: { topic: "t", payload: "x".repeat(8000) } });
  expect(await client.closed).toBe(1009);
});

test.each(["x", "é", "€", "🐟"])("frames of every length around the boundaries arrive whole, in %s", async (letter) => {
  const { url, http } = await startBroker();
  const query = 'subscription { messages(topics: ["t"], lastMessageId: "0") { payload } }';
  const envelope = '{"id":"1","type":"next","payload":{"data":{"messages":{"payload":""}}}}'.length;
  const lengths = [124, 125, 126, 127, 128, 65_534, 65_535, 65_536, 65_537];
  const width = Buffer.byteLength(letter);
  const payloads = lengths
    .map((length) => length - envelope)
    .map((bytes) => letter.repeat(Math.floor(bytes / width)) + "x".repeat(bytes % width));
  const expectAll = async (client, trigger) => {
    const sizes = new Inbox();
    client.socket.on("message", (data) => sizes.push(data.length));
    await trigger();
    const frames = await client.frames.take(lengths.length);
    expect(frames.map(({ payload }) => payload.data.messages.payload)).toEqual(payloads);
    expect(sizes.items).toEqual(lengths);
  };

  // Live results are framed from shared buffers, and replayed ones from strings.
  const live = await rawSocket(url);
  live.start("1", query);
  await live.roundTrip();
  await expectAll(live, () => http.publishAll(payloads.map((payload) => ({ topic: "t", payload }))));
  const replay = await rawSocket(url);
  await expectAll(replay, () => replay.start("1", query.replace('"t"', '"*"')));
});

test("a stop closes with 1001 and ends no operation, even for a client that confirms nothing", async () => {
  const { url, stop } = await startBroker();
  const client = await rawSocket(url);
  client.start("wait", '{ history(topics: ["t"], wait: "50s") { hasMore } }');
  client.start(crypto.randomUUID(), PAGES);
  await client.frames.next();

  await stop();
  expect(await client.closed).toBe(1001);
  expect(client.frames.items.map(({ type }) => type)).toEqual(["connection_ack", "next"]);
});
