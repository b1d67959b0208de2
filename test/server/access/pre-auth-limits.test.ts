import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/client/index.js";
import { openTcp } from "../../support/network/tcp.js";
import { bearer, startGuarded } from "../../support/tokens.js";
import { rawSocket } from "../../support/transports/raw-socket.js";

const KiB = 1024;
const closeOf = ({ socket }) => once(socket, "close").then(([code, reason]) => `${code} ${reason}`);

test("a connection that does not say who it is in time is dropped, however far it got", async () => {
  const { url, admin } = await startGuarded({ authTimeout: 500 });
  const settled = await rawSocket(url, { headers: bearer(admin.token) });
  const [silent, halfHeaders, halfBody] = await Promise.all([openTcp(url), openTcp(url), openTcp(url)]);
  halfHeaders.socket.write("GET /healthz HTTP/1.1\r\nHost: x\r\n");
  halfBody.socket.write("POST /graphql HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n{");
  const trickle = setInterval(() => halfBody.socket.write(" "), 100);
  onTestFinished(() => clearInterval(trickle));

  expect(await closeOf(await rawSocket(url, { init: false }))).toMatch(/^4408 LIMIT_EXCEEDED: .*--auth-timeout/);
  expect(await silent.ended).toMatch(/^HTTP\/1.1 408.*--auth-timeout.*LIMIT_EXCEEDED/s);
  expect(await halfHeaders.ended).toMatch(/^HTTP\/1.1 408.*--auth-timeout.*LIMIT_EXCEEDED/s);
  expect(await halfBody.ended).toMatch(/^HTTP\/1.1 401/);
  await settled.roundTrip();
});

test("a handshake may be as large as the limit, and no larger", async () => {
  const { url, admin } = await startGuarded();
  const shakeHands = async (bytes: number) => {
    const socket = await rawSocket(url, { init: false });
    const init = (padding: string) =>
      JSON.stringify({ type: "connection_init", payload: { ...bearer(admin.token), padding } });
    const closed = closeOf(socket);
    socket.socket.send(init("x".repeat(bytes - init("").length)));
    return socket.frames.next().then(
      ({ type }) => type,
      () => closed,
    );
  };

  expect(await shakeHands(64 * KiB - 16)).toBe("connection_ack");
  expect(await shakeHands(64 * KiB + 1)).toMatch(/^1009 LIMIT_EXCEEDED: .*--max-unauthenticated-bytes/);
});

test("a stranger's endless message, small messages and endless body are each cut off", async () => {
  const { url } = await startGuarded({ authTimeout: 60_000 });
  const [fragments, pings] = await Promise.all([rawSocket(url, { init: false }), rawSocket(url, { init: false })]);
  const closes = Promise.all([closeOf(fragments), closeOf(pings)]);
  const upload = await openTcp(url);

  fragments.socket.send("x".repeat(100 * KiB), { fin: false });
  for (let n = 0; n < 5000; n++) pings.send({ type: "ping" });
  upload.socket.write(`POST /events HTTP/1.1\r\nHost: x\r\nContent-Length: ${2 ** 40}\r\n\r\n${"x".repeat(200 * KiB)}`);

  expect(await closes).toEqual(Array(2).fill(expect.stringMatching(/^1009 .*--max-unauthenticated-bytes/)));
  expect(await upload.ended).toMatch(/^HTTP\/1.1 401/);
});

test("what a client sends straight behind its handshake waits for the verdict, and is not held to a stranger's limit", async () => {
  const { url, admin } = await startGuarded();
  const sendAtOnce = async (token: string) => {
    const socket = await rawSocket(url, { init: false });
    socket.send({ type: "connection_init", payload: bearer(token) });
    socket.start("1", 'mutation ($p: JSON) { publish(input: {topic: "t", payload: $p}) { duplicate } }', {
      p: "x".repeat(500 * KiB),
    });
    return socket;
  };

  expect(await (await sendAtOnce("wrong")).closed).toBe(4403);
  expect(await (await sendAtOnce(admin.token)).frames.take(2)).toMatchObject([
    { type: "connection_ack" },
    { type: "next" },
  ]);
  expect(await admin.run('{ topic(name: "t") { messageCount } }')).toEqual({ messageCount: 1 });
});

test("an operation before the handshake is not run", async () => {
  const { url, admin } = await startGuarded();
  const socket = await rawSocket(url, { init: false, headers: bearer(admin.token) });
  socket.start("1", 'mutation { publish(input: {topic: "t"}) { id } }');
  expect(await socket.closed).toBe(4401);
  expect(await admin.run("{ topics { name } }")).toEqual([]);
});

test("our client gives up on a token that is too long, and says why", async () => {
  const client = createClient({ url: (await startGuarded()).url, token: "x".repeat(100 * KiB) });
  onTestFinished(() => client.close());
  await expect(client.query("{ head }")).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
    message: expect.stringContaining("--max-unauthenticated-bytes"),
  });
});
