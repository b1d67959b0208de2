import { expect, test, vi } from "vitest";
import { KEEP_RETRYING } from "../../../support/clients.js";
import { consumerApi, range } from "../../../support/features/consumers.js";
import { Inbox } from "../../../support/inbox.js";
import { spawnBroker } from "../../../support/process.js";

const MESSAGES = 1500;
const LEASE_MS = 1000;

test.each(["NONE", "KEY"])(
  "under %s, through SIGKILLs, every message is done, none is held twice at a time, and none returns after its ack",
  async (ordering) => {
    let broker = await spawnBroker();
    const overHttp = consumerApi(broker.http);
    await overHttp.put({ topics: ["jobs"], ordering, ackTimeout: LEASE_MS, maxAttempts: null });
    const ids = await broker.http.publishAll(range(1, MESSAGES).map((n) => ({ topic: "jobs", key: `key ${n % 100}` })));

    const seen = new Inbox();
    const acks = new Inbox();
    const firstAckAt = new Map();
    const subscriptions = [];
    let isOver = false;
    /** A call that meets a dead broker is sent again. An error from a live one fails the test. */
    const persist = (call) =>
      vi.waitUntil(
        () =>
          call().catch((error) => {
            if (!(error instanceof TypeError)) throw error;
          }),
        { timeout: 50_000, interval: 20 },
      );
    const handle = async (api, deliveries) => {
      for (const delivery of deliveries) seen.push(delivery);
      // A few first attempts are dropped, as by a worker that died.
      const done = deliveries.filter(({ message, attempt }) => attempt > 1 || Number(message.id) % 199 !== 0);
      for (const [index, ok] of (await persist(() => api.ack(done))).entries()) {
        const { id } = done[index].message;
        if (!ok || firstAckAt.has(id)) continue;
        firstAckAt.set(id, Date.now());
        acks.push(id);
      }
    };
    const pullInALoop = async (api) => {
      while (!isOver) await handle(api, await persist(() => api.pull({ limit: 7, wait: 200 })));
    };
    const overSocket = () => consumerApi(broker.connect(KEEP_RETRYING));
    const takeDeliveries = async (api) => {
      const inbox = api.subscribe({ prefetch: 5 });
      subscriptions.push(inbox);
      for (let taken = 0; ; ) {
        await inbox.until((items) => items.length > taken || inbox.end !== undefined);
        if (inbox.end !== undefined) return expect(inbox.end.errors).toBeUndefined();
        const deliveries = inbox.items.slice(taken);
        taken += deliveries.length;
        await handle(api, deliveries);
      }
    };
    const workers = Promise.all(
      range(1, 4).flatMap(() => [pullInALoop(overHttp), pullInALoop(overSocket()), takeDeliveries(overSocket())]),
    );

    const direct = async () => {
      for (const share of [0.2, 0.6]) {
        await seen.until((items) => items.length >= share * MESSAGES);
        await broker.kill("SIGKILL");
        broker = await broker.respawn();
      }
      await acks.take(MESSAGES);
    };
    await Promise.all([
      workers,
      direct().finally(() => {
        isOver = true;
        for (const inbox of subscriptions) inbox.stop();
      }),
    ]);

    expect(acks.items.toSorted()).toEqual(ids);
    expect(await overHttp.get()).toMatchObject({ backlog: 0, inFlight: 0, deadLetterCount: 0 });
    expect(await overHttp.pull()).toEqual([]);

    // Leases are compared by the broker's own record of their times, so a slow worker cannot blur the order.
    const leases = seen.items
      .map(({ message, attempt, leaseEndsAt }) => ({ ...message, attempt, endsAt: Date.parse(leaseEndsAt) }))
      .sort((a, b) => a.endsAt - b.endsAt);
    const previous = new Map();
    const faults = [];
    for (const lease of leases) {
      const startedAt = lease.endsAt - LEASE_MS;
      const before = previous.get(lease.id);
      if (before !== undefined && (startedAt < before.endsAt || lease.attempt <= before.attempt))
        faults.push(["held twice", before, lease]);
      if (startedAt > firstAckAt.get(lease.id)) faults.push(["back after its ack", lease]);
      previous.set(lease.id, lease);
    }
    expect(faults).toEqual([]);
    expect(leases.length).toBeGreaterThan(MESSAGES);
  },
);
