import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Liveness } from "../../../src/server/session/liveness.js";
import { startBroker } from "../../support/broker.js";
import { Inbox } from "../../support/inbox.js";
import { check } from "../../support/properties.js";
import { rawSocket } from "../../support/transports/raw-socket.js";
import { rawDealer, WITH_ZEROMQ } from "../../support/transports/zeromq.js";

const MESSAGES = 'subscription { messages(topics: ["t"], lastMessageId: "0") { id } }';
const COUNT = 2000;
const bursts = fc.array(fc.oneof(fc.nat(40), fc.nat(3000)), { minLength: 1, maxLength: 30 });

test("a peer that reads 32 results in each heartbeat is never dropped, however they come", () => {
  check(
    fc.property(bursts, fc.integer({ min: 32, max: 500 }), (counts, readsPerBeat) => {
      const liveness = new Liveness();
      const unread: ("result" | "ping")[] = [];
      for (let beat = 0; beat < counts.length + 30; beat++) {
        for (let left = counts[beat] ?? 0; left > 0; left--) {
          unread.push("result");
          if (liveness.sent(100)) unread.push("ping");
        }
        expect(liveness.beat(false)).toBe(true);
        unread.push("ping");
        for (let left = readsPerBeat; unread[0] === "ping" || (left > 0 && unread.length > 0); ) {
          if (unread.shift() === "ping") liveness.heard();
          else left--;
        }
      }
    }),
    100,
  );
});

test("a dead peer is dropped after ten heartbeats at most, and after two if it had confirmed all", () => {
  check(
    fc.property(bursts, fc.boolean(), ([before, ...after], hasConfirmed) => {
      const liveness = new Liveness();
      const send = (count = 0) => Array.from({ length: count }, () => liveness.sent(100));
      send(before);
      liveness.mark();
      if (hasConfirmed) liveness.readToMark();
      let beats = 0;
      while (liveness.beat(false)) send(after[beats++]);
      expect(beats).toBeLessThanOrEqual(hasConfirmed ? 2 : 10);
    }),
    100,
  );
});

async function startWithBacklog(options = {}) {
  const broker = await startBroker({ heartbeat: 300, ...options });
  const batch = Array.from({ length: COUNT / 2 }, () => ({ topic: "t" }));
  return { ...broker, published: [...(await broker.http.publishAll(batch)), ...(await broker.http.publishAll(batch))] };
}

// These two take at least 2 s to read it all, which is over six heartbeats.
test("a WebSocket that reads steadily stays, though its results outlast many heartbeats", async () => {
  const { url, published } = await startWithBacklog();
  const { socket, start, closed } = await rawSocket(url, { autoPong: false });
  const unread = new Inbox();
  socket.on("message", (data) => unread.push(JSON.parse(String(data)))).on("ping", (data) => unread.push(data));
  start("1", MESSAGES);

  const ids = [];
  while (ids.length < COUNT) {
    const next = await unread.next();
    if (Buffer.isBuffer(next)) socket.pong(next);
    else ids.push(await sleep(1, next.payload.data.messages.id));
  }
  expect(ids).toEqual(published);
  socket.close(1000);
  expect(await closed).toBe(1000);
});

test("so does a ZeroMQ peer", async () => {
  const { zeromq, published } = await startWithBacklog(WITH_ZEROMQ);
  const dealer = rawDealer(zeromq);
  await dealer.init();
  await dealer.start("1", MESSAGES);

  const ids = [];
  while (ids.length < COUNT) ids.push(await sleep(1, (await dealer.next()).payload.data.messages.id));
  expect(ids).toEqual(published);
  await dealer.send({ type: "ping" });
  expect(await dealer.next()).toEqual({ type: "pong" });
});
