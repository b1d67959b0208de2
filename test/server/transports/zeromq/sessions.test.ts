import { expect, test } from "vitest";
import { startBroker } from "../../../support/broker.js";
import { KEEP_RETRYING } from "../../../support/clients.js";
import { eventually } from "../../../support/eventually.js";
import { startProxy } from "../../../support/network/proxy.js";
import { spawnBroker } from "../../../support/process.js";
import { numbered } from "../../../support/reading.js";
import { untilListeners } from "../../../support/transports/events.js";
import { rawDealer, WITH_ZEROMQ, zeroMQClient } from "../../../support/transports/zeromq.js";

const LIVE = 'subscription { messages(topics: ["t"]) { id } }';
const ACK = { type: "connection_ack" };
const idIn = (message) => message.payload.data.messages.id;
const closeWith = (code: number) => ({ type: "close", code, reason: expect.any(String) });
const start = (options = {}) => startBroker({ ...WITH_ZEROMQ, ...options });

async function subscribed(url: string, id: string, options = {}) {
  const peer = rawDealer(url, options);
  expect(await peer.init()).toEqual(ACK);
  await peer.start(id, LIVE);
  return peer;
}

test.each([
  ["the broker's choice of routing id", {}],
  ["a routing id of its own", { routingId: "scheduler" }],
])("a DEALER with %s that reconnects silently is told to start again, and loses nothing", async (_, options) => {
  const { zeromq, http } = await start({ heartbeat: 3_600_000 });
  const proxy = await startProxy(zeromq);
  const id = crypto.randomUUID();
  const peer = await subscribed(proxy.url, id, options);
  await untilListeners(http, 1);
  const seen = await http.publish({ topic: "t" });
  expect(idIn(await peer.receive())).toBe(seen);
  await peer.send({ type: "pong", payload: (await peer.receive()).payload });
  await peer.send({ type: "ping" });
  expect(await peer.next()).toEqual({ type: "pong" });

  const link = await proxy.links.next();
  link.swallow();
  const lost = await http.publish({ topic: "t" });
  await link.swallowed(lost);
  link.halfOpen();

  expect(await peer.next()).toEqual(closeWith(1012));
  expect(await peer.init()).toEqual(ACK);
  await peer.start(id, LIVE);
  expect(idIn(await peer.next())).toBe(lost);
});

test.each([
  ["SIGKILL", 1012],
  ["SIGTERM", 1001],
])("an idle DEALER learns of a restart after %s, and resumes", async (signal, code) => {
  const first = await spawnBroker({ ...WITH_ZEROMQ, heartbeat: "1h" });
  const id = crypto.randomUUID();
  const peer = await subscribed(first.zeromq, id);
  await untilListeners(first.http, 1);
  // The start is stored before anything is sent.
  const seen = await first.http.publish({ topic: "t" });
  expect(idIn(await peer.next())).toBe(seen);
  const told = peer.next();
  const { code: status } = await first.kill(signal);
  const missed = await (await first.respawn()).http.publish({ topic: "t" });

  expect(await told).toEqual(closeWith(code));
  const again = await subscribed(first.zeromq, id);
  const ids = await again.keepReading(idIn).until((all) => all.includes(missed));
  if (signal === "SIGTERM") expect([status, ids]).toEqual([0, [missed]]);
  else expect(ids.filter((each) => each !== seen)).toEqual([missed]);
});

test("the stock graphql-ws client, over a DEALER, loses nothing through cuts", async () => {
  const { zeromq, http } = await start();
  const proxy = await startProxy(zeromq);
  const reader = zeroMQClient(proxy.url, KEEP_RETRYING).subscribe(LIVE);
  await untilListeners(http, 1);
  const published = [];
  for (let round = 0; round < 4; round++) {
    published.push(...(await http.publishAll(numbered(300))));
    await reader.until((items) => items.some(({ id }) => id === published.at(-300)));
    proxy.cut();
  }
  published.push(await http.publish({ topic: "t" }));

  await reader.until((items) => items.at(-1).id === published.at(-1));
  expect([...new Set(reader.items.map(({ id }) => id))]).toEqual(published);
});

test("what is sent with no session is not run, and gets one close however much it is", async () => {
  const { zeromq, http } = await start();
  const peer = rawDealer(zeromq);
  const publish = 'mutation { publish(input: {topic: "t", payload: "connection_init"}) { id } }';
  for (const id of ["1", "2", "3"]) await peer.start(id, publish, { word: "connection_init" });

  expect(await peer.next()).toEqual(closeWith(1012));
  expect(await peer.init()).toEqual(ACK);
  expect(await http.run('{ topic(name: "t") { name } }')).toBeNull();
});

test("a message that breaks the protocol ends that session alone, with a WebSocket's code", async () => {
  const { zeromq } = await start({ maxRequestBytes: 2000 });
  const bystander = zeroMQClient(zeromq);
  const subscribe = JSON.stringify({ id: "1", type: "subscribe", payload: { query: LIVE } });
  for (const [messages, code] of [
    [["{"], 4400],
    [[Buffer.from('{"type":"ping","payload":{"a":"\xff"}}', "latin1")], 4400],
    [[["{", "}"]], 4400],
    [[subscribe, subscribe], 4409],
    [['{"type":"connection_init"}'], 4429],
    [[" ".repeat(2001)], 1009],
  ]) {
    const peer = rawDealer(zeromq);
    await peer.init();
    for (const message of messages) await peer.dealer.send(message);
    expect(await peer.next()).toEqual(closeWith(code));
    expect(await peer.init()).toEqual(ACK);
  }

  await expect(bystander.publish({ topic: "t", payload: "x".repeat(2000) })).rejects.toThrow("--max-request-bytes");
  expect(await bystander.publish({ topic: "t" })).toMatch(/^\d+$/);
});

test("an empty delimiter frame is sent back, and a DEALER's probe is harmless", async () => {
  const { zeromq } = await start();
  const { dealer } = rawDealer(zeromq, { probeRouter: true });
  await dealer.send(["", '{"type": "connection_init"}']);
  expect((await dealer.receive()).map(String)).toEqual(["", JSON.stringify(ACK)]);
});

test("a peer that stops answering is dropped and told so, and one that answers stays", async () => {
  const { zeromq, http } = await start({ heartbeat: 200 });
  const answering = (await subscribed(zeromq, "1")).keepReading(idIn);
  const silent = await subscribed(zeromq, "1");
  const heard = [];
  do heard.push(await silent.receive());
  while (heard.at(-1).type !== "close");

  expect(heard).toEqual([{ type: "ping" }, { type: "ping" }, closeWith(1006)]);
  await eventually(() => http.run("{ connections { transport } }")).toEqual([{ transport: "zeromq" }]);
  expect(await http.run('{ listeners(topic: "t") }')).toBe(1);
  const id = await http.publish({ topic: "t" });
  expect(await answering.next()).toBe(id);
  await silent.send({ type: "pong" });
  expect(await silent.init()).toEqual(ACK);
});

test("a peer that closes its socket is gone at once, with no heartbeat", async () => {
  const { zeromq, http } = await start({ heartbeat: 3_600_000 });
  const peer = await subscribed(zeromq, "1");
  await untilListeners(http, 1);
  peer.dealer.close();
  await untilListeners(http, 0);
});
