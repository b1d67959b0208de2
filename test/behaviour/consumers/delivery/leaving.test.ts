import { expect, test, vi } from "vitest";
import { caller, hasReaders } from "../../../support/broker.js";
import { httpClient } from "../../../support/clients.js";
import {
  consumerApi,
  DELIVERIES,
  NO_POLL,
  PULL,
  startConsumer,
  watchCommands,
} from "../../../support/features/consumers.js";
import { spawnBroker } from "../../../support/process.js";
import { rawSocket } from "../../../support/transports/raw-socket.js";

const WAIT = { consumer: "workers", wait: "50s" };

function overHttp(url) {
  const controller = new AbortController();
  httpClient(url, { signal: controller.signal })
    .run(PULL, WAIT)
    .catch(() => {});
  return () => controller.abort();
}

const overSocket = (query, variables, leave) => async (url) => {
  const raw = await rawSocket(url);
  raw.start("1", query, variables);
  return () => leave(raw);
};
const complete = ({ send }) => send({ id: "1", type: "complete" });
const cut = ({ socket }) => socket.terminate();

test.each([
  ["a pull whose HTTP request is aborted", overHttp],
  ["a pull that is completed", overSocket(PULL, WAIT, complete)],
  ["a pull whose socket closes", overSocket(PULL, WAIT, cut)],
  ["a subscription that is completed", overSocket(DELIVERIES, { consumer: "workers" }, complete)],
  ["a subscription whose socket closes", overSocket(DELIVERIES, { consumer: "workers" }, cut)],
])("%s leases nothing more, and leaves no timer or watch", async (_, startWorker) => {
  const { broker, url, clock, publish, pull } = await startConsumer({ deleteWhenIdle: "1h" }, NO_POLL);
  await publish("a lease whose end the worker waits for");
  await pull();
  const timers = clock.timerCount;
  const { looks, started } = watchCommands(broker);
  const leave = await startWorker(url);
  await looks.next();
  expect(hasReaders(broker)).toBe(true);

  leave();
  await vi.waitUntil(() => !hasReaders(broker), { timeout: 30_000, interval: 5 });
  expect(clock.timerCount).toBe(timers);
  await publish("next");
  expect(await pull()).toMatchObject([{ attempt: 1, message: { payload: "next" } }]);
  expect(started.filter((name) => name === "lease")).toHaveLength(2);
});

test("a subscription that leaves with its prefetch full leaves no timer or watch", async () => {
  const { broker, clock, publish, subscribe, get } = await startConsumer();
  await publish(1);
  const timers = clock.timerCount;
  const inbox = subscribe();
  await inbox.next();
  inbox.stop();
  expect(await get()).toMatchObject({ inFlight: 1 });
  expect([clock.timerCount, hasReaders(broker)]).toEqual([timers, false]);
});

test("what was leased for a caller who left during the commit is given back, with no attempt spent", async () => {
  const { broker, publish, pull } = await startConsumer();
  await publish(1);
  const controller = new AbortController();
  const request = { consumer: "workers", limit: 10, waitMs: 0, ack: [], autoAck: false };
  const pulling = broker.deliveries.pull(caller(null, controller.signal), request);
  controller.abort();
  expect(await pulling).toMatchObject({ deliveries: [] });
  expect(await pull()).toMatchObject([{ attempt: 1 }]);
});

test("SIGTERM answers a waiting HTTP pull, closes workers' sockets for a retry, and exits cleanly", async () => {
  const { url, http, kill } = await spawnBroker();
  const { put, pull, get } = consumerApi(http);
  await put({ topics: ["jobs"], deleteWhenIdle: "1h" });
  const waiting = pull({ wait: "50s" });
  await vi.waitUntil(async () => (await get()).lastPolledAt, { timeout: 30_000, interval: 5 });
  const raw = await rawSocket(url);
  raw.start("1", PULL, WAIT);
  raw.start("2", DELIVERIES, { consumer: "workers" });
  await raw.roundTrip();

  expect(await kill("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
  expect(await waiting).toEqual([]);
  expect([1001, 1012]).toContain(await raw.closed);
  expect(raw.frames.items.filter(({ id }) => id !== undefined)).toEqual([]);
});
