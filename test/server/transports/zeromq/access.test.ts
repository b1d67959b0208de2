import { expect, test } from "vitest";
import { TestClock } from "../../../support/clock.js";
import { eventually } from "../../../support/eventually.js";
import { startTap } from "../../../support/network/tap.js";
import { bearer, startGuarded, tokenFor } from "../../../support/tokens.js";
import { untilListeners } from "../../../support/transports/events.js";
import { rawDealer, WITH_ZEROMQ } from "../../../support/transports/zeromq.js";

const LIVE = 'subscription { messages(topics: ["t"]) { id } }';
const ACK = { type: "connection_ack" };
const closeWith = (code: number, cause: string) => ({ type: "close", code, reason: expect.stringContaining(cause) });
const start = (options = {}) => startGuarded({ ...WITH_ZEROMQ, ...options });
const reader = async (claims = {}) => bearer(await tokenFor("reader", { subscribe: ["t"] }, claims));

test("a missing or bad token is refused, and what was sent behind it is not run", async () => {
  const { zeromq, admin } = await start();
  const forged = await tokenFor("root", { admin: true }, {}, "another secret, which is just as long");
  for (const payload of [undefined, bearer(forged)]) {
    const peer = rawDealer(zeromq);
    peer.send({ type: "connection_init", payload });
    peer.start("1", 'mutation { publish(input: {topic: "t"}) { id } }');
    expect(await peer.next()).toEqual(closeWith(4403, "UNAUTHENTICATED"));
    expect(await peer.init(await reader())).toEqual(ACK);
  }
  expect(await admin.run('{ topic(name: "t") { name } }')).toBeNull();
});

test("only a little may come before the token, and any request may follow it at once", async () => {
  const { zeromq, admin } = await start({ maxUnauthenticatedBytes: 1000 });
  const peer = rawDealer(zeromq);
  const payload = bearer(admin.token);
  expect(await peer.init({ ...payload, more: "x".repeat(1000) })).toEqual(closeWith(1009, "LIMIT_EXCEEDED"));

  peer.send({ type: "connection_init", payload });
  peer.start("1", 'mutation ($big: JSON) { publish(input: {topic: "t", payload: $big}) { duplicate } }', {
    big: "x".repeat(5000),
  });
  expect(await peer.next()).toEqual(ACK);
  expect((await peer.next()).payload).toEqual({ data: { publish: { duplicate: false } } });
});

test("at its token's expiry a session is closed, and with a new token it resumes", async () => {
  const clock = new TestClock();
  const { zeromq, admin } = await start({ clock });
  const peer = rawDealer(zeromq);
  const id = crypto.randomUUID();
  await peer.init(await reader({ exp: clock.now() / 1000 + 60 }));
  await peer.start(id, LIVE);
  await untilListeners(admin, 1);
  await admin.publish({ topic: "t" });
  await peer.receive();
  await peer.send({ type: "pong", payload: (await peer.receive()).payload });

  clock.advance(61_000);
  const missed = await admin.publish({ topic: "t" });
  expect(await peer.next()).toEqual(closeWith(4403, "expired"));
  expect(await peer.init(await reader())).toEqual(ACK);
  await peer.start(id, LIVE);
  expect((await peer.next()).payload.data.messages.id).toBe(missed);
});

test("a user's sessions count towards its limits, until they end", async () => {
  const { zeromq, admin } = await start({ maxConnectionsPerUser: 2, maxOperationsPerUser: 1 });
  const [first, second, third] = [rawDealer(zeromq), rawDealer(zeromq), rawDealer(zeromq)];
  for (const peer of [first, second]) expect(await peer.init(await reader())).toEqual(ACK);
  expect(await third.init(await reader())).toEqual(closeWith(1013, "LIMIT_EXCEEDED"));
  await first.start("1", LIVE);
  await untilListeners(admin, 1);
  await second.start("1", LIVE);
  expect((await second.next()).payload[0].message).toContain("--max-operations-per-user");

  first.dealer.close();
  await untilListeners(admin, 0);
  expect(await third.init(await reader())).toEqual(ACK);
});

test("a routing id carries no rights, during its owner's session or after it", async () => {
  const { zeromq, admin } = await start();
  const options = { routingId: "scheduler" };
  const owner = rawDealer(zeromq, options);
  await owner.init(await reader());
  await owner.start("1", LIVE);
  const tap = await startTap(zeromq);
  const twin = rawDealer(tap.url, options);
  await tap.saw("READY");
  await twin.send({ id: "1", type: "complete" });
  await untilListeners(admin, 1);
  const id = await admin.publish({ topic: "t" });
  expect((await owner.next()).payload.data.messages.id).toBe(id);

  for (const { dealer } of [twin, owner]) dealer.close();
  await eventually(() => admin.run("{ connections { id } }")).toEqual([]);
  const heir = rawDealer(zeromq, options);
  await heir.start("2", "{ head }");
  expect(await heir.next()).toEqual(closeWith(1012, "no session"));
});
