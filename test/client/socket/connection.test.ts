import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocketServer } from "ws";
import { toSocketUrl } from "../../../src/client/socket/url.js";
import { retryWaitMs } from "../../../src/client/waiting.js";
import { startBroker } from "../../support/broker.js";
import { Inbox } from "../../support/inbox.js";
import { spawnProgram } from "../../support/process.js";
import { connect, setUp, statesOf, upTo } from "../support.js";

/** A server that keeps what it is sent, and lets `onInit` answer each handshake. */
async function startStub(onInit) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  const frames = new Inbox();
  server.on("connection", (socket) =>
    socket.on("message", (data) => {
      const frame = JSON.parse(String(data));
      frames.push(frame);
      if (frame.type === "connection_init") onInit(socket, frame.payload?.authorization);
    }),
  );
  await once(server, "listening");
  return { url: `ws://127.0.0.1:${server.address().port}`, frames };
}

function runModule(body: string, url: string) {
  const code = `import { createClient } from "tailwater/client"; const client = createClient({ url: "${url}" }); ${body}`;
  return spawnProgram([process.execPath, "--input-type=module", "-e", code]).exited;
}

test.each([
  ["http://127.0.0.1:4000", "ws://127.0.0.1:4000/graphql"],
  ["ws://localhost:4000/graphql/", "ws://localhost:4000/graphql"],
  ["https://localhost/events/?a=1#b", "wss://localhost/events/graphql?a=1"],
])("%s stands for %s", (given, expected) => expect(toSocketUrl(given)).toBe(expected));

test.each(["localhost:4000", "", "ftp://localhost"])("%j is refused, with an example of a URL", (given) => {
  expect(() => toSocketUrl(given)).toThrow("http://127.0.0.1:4000");
});

test("waits between attempts are capped, and differ from client to client", () => {
  const waits = upTo(50).map(() => retryWaitMs(5000, 1000));
  expect(waits.every((ms) => ms >= 500 && ms <= 1000)).toBe(true);
  expect(new Set(waits).size).toBeGreaterThan(1);
});

test("a call to a broker that is away waits until its signal aborts, and the state says why", async () => {
  const { url, stop } = await startBroker();
  await stop();
  const client = connect(url);
  expect(client.connection.state).toEqual({ status: "idle" });
  const giveUp = new AbortController();
  const head = client.head({ signal: giveUp.signal });
  await statesOf(client).until((states) => states.filter(({ status }) => status === "waiting").length > 6);
  giveUp.abort(new Error("Gave up"));
  await expect(head).rejects.toThrow("Gave up");
  expect(client.connection.state.error.message).toMatch(/^Cannot reach the broker at ws:.*ECONNREFUSED.*$/);
});

test("a link that goes silent is replaced", async () => {
  const { client, proxy } = await setUp({}, { pongTimeoutMs: 200 });
  const states = statesOf(client);
  await client.head();
  proxy.links.items.at(-1).swallow();
  await client.publish({ topic: "t" });
  expect(states.items.find(({ error }) => error).error.message).toContain("no pong");
  expect(client.connection.state).toEqual({ status: "connected" });
});

test("a handshake that gets no ack is given up, and tried again", async () => {
  const { url, frames } = await startStub(() => {});
  const client = connect(url, { connectTimeoutMs: 100 });
  const head = client.head().catch((error) => error);
  await frames.take(2);
  expect(client.connection.state.error.message).toContain("no answer within 100 ms");
  await client.close();
  expect((await head).message).toContain("closed");
});

test("each connect asks for a fresh token, and operation ids are not UUIDs", async () => {
  const { url, frames } = await startStub((socket, authorization) =>
    authorization === "Bearer 3" ? socket.send('{"type":"connection_ack"}') : socket.close(4403, "Forbidden"),
  );
  let count = 0;
  const token = async () => (++count === 1 ? Promise.reject(new Error("Offline")) : String(count));
  connect(url, { token }).subscribe("t");
  expect(await frames.take(3)).toMatchObject([
    { payload: { authorization: "Bearer 2" } },
    { payload: { authorization: "Bearer 3" } },
    { type: "subscribe", id: "1" },
  ]);
});

test("a fixed token that is refused fails the call, and is not in the message", async () => {
  const { url } = await startStub((socket) => socket.close(4403, "Forbidden"));
  await expect(connect(url, { token: "s3cret" }).head()).rejects.toMatchObject({
    code: "UNAUTHENTICATED",
    message: expect.not.stringContaining("s3cret"),
  });
});

test("a program lives while it waits for the broker, and then ends without closing its client", async () => {
  const { url } = await startBroker();
  const body = `
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 20 }, () => client.publish({ topic: "t" }, { signal })));
    for await (const _ of client.subscribe("t", { lastMessageId: "0" })) break;
    for await (const delivery of client.consume("w", { topics: "t", lastMessageId: "0" })) break;
    console.log((await client.history("quiet", { wait: 50 })).messages.length);`;
  expect(await runModule(body, url)).toMatchObject({ code: 0, stdout: "0\n", stderr: "" });
});

test("a program that gives up on a broker ends", async () => {
  const { url } = await startStub(() => {});
  const body = "await client.head({ signal: AbortSignal.timeout(50) }).catch((error) => console.log(error.name));";
  expect(await runModule(body, url)).toMatchObject({ code: 0, stdout: "TimeoutError\n", stderr: "" });
});
