import { expect, test } from "vitest";
import {
  consumerApi,
  payloadsOf,
  range,
  startConsumer,
  storedRows,
  watchCommands,
} from "../../../support/features/consumers.js";

test.each([
  ["ack", {}, 3],
  ["nack", { delay: "1h" }, 3],
  ["release", {}, 1],
])(
  "a subscription holds at most prefetch, and %s over another connection makes room",
  async (verdict, options, next) => {
    const { http, publish, pull, subscribe } = await startConsumer();
    await publish(1, 2, 3, 4, 5);
    const inbox = subscribe({ prefetch: 2 });
    const held = await inbox.take(2);
    await consumerApi(http)[verdict](held[0], options);
    expect(payloadsOf([...held, await inbox.next()])).toEqual([1, 2, next]);
    expect(payloadsOf(await pull())).toEqual(range(Math.max(next, 2) + 1, 5));
  },
);

test("a lease that runs out frees its place, and the message comes again", async () => {
  const { clock, publish, subscribe } = await startConsumer();
  await publish(1, 2);
  const inbox = subscribe();
  await inbox.next();
  clock.advance(30_000);
  expect(await inbox.next()).toMatchObject({ attempt: 2, message: { payload: 1 } });
});

test("an extended lease keeps its place until its new end", async () => {
  const { clock, publish, pull, ack, subscribe, extend } = await startConsumer();
  await publish(1, 2);
  const inbox = subscribe();
  await extend(await inbox.next(), { by: "1m" });
  clock.advance(59_999);
  const other = await pull();
  expect(payloadsOf(other)).toEqual([2]);
  await ack(other);
  clock.advance(1);
  expect(await inbox.next()).toMatchObject({ attempt: 2, message: { payload: 1 } });
});

test("a lease outlasts its socket, and can be settled over another", async () => {
  const { connect, clock, publish, pull, ack } = await startConsumer();
  await publish(1, 2);
  const worker = connect();
  const [one] = await consumerApi(worker).subscribe({ prefetch: 2 }).take(2);
  await worker.close();
  expect(await pull()).toEqual([]);
  expect(await ack(one)).toEqual([true]);
  clock.advance(30_000);
  expect(payloadsOf(await pull())).toEqual([2]);
});

test("with autoAck everything comes in order, and nothing is held", async () => {
  const { broker, publish, subscribe } = await startConsumer();
  await publish(...range(1, 500));
  expect(payloadsOf(await subscribe({ autoAck: true }).take(500))).toEqual(range(1, 500));
  expect(await storedRows(broker)).toBe(0);
});

test("topics create a missing consumer at lastMessageId, and leave one that exists as it is", async () => {
  const { client, publish } = await startConsumer();
  const [first] = await publish(1, 2, 3);
  const { subscribe, put, get } = consumerApi(client, "fresh");
  expect(await subscribe({ topics: ["jobs", "more"], lastMessageId: first }).next()).toMatchObject({
    message: { payload: 2 },
  });
  await put({ maxAttempts: 3 });
  expect(await subscribe({ topics: ["more", "jobs"], lastMessageId: "0" }).next()).toMatchObject({
    message: { payload: 3 },
  });
  expect(await get()).toMatchObject({ maxAttempts: 3, inFlight: 2 });
});

test("other topics than the consumer's are a CONFLICT that changes nothing", async () => {
  const { subscribe, get } = await startConsumer();
  const before = await get();
  expect(await subscribe({ topics: ["other"] }).ended()).toMatchObject([
    { message: expect.stringContaining('"jobs"'), extensions: { code: "CONFLICT" } },
  ]);
  expect(await get()).toEqual(before);
});

test("deleting a consumer ends its full and waiting subscriptions and its waiting pulls with NOT_FOUND", async () => {
  const { broker, publish, subscribe, pull, remove } = await startConsumer();
  await publish(1);
  const { looks } = watchCommands(broker);
  const full = subscribe();
  await looks.next();
  const waiting = subscribe();
  await looks.next();
  const pulling = pull({ wait: "50s" }).catch((error) => error);
  await looks.next();
  await remove();
  for (const inbox of [full, waiting])
    expect(await inbox.ended()).toMatchObject([{ extensions: { code: "NOT_FOUND" } }]);
  expect(await pulling).toMatchObject({ code: "NOT_FOUND" });
});

test("a seek frees the places of the leases that it voids", async () => {
  const { publish, subscribe, seek } = await startConsumer();
  const ids = await publish(1, 2, 3);
  const inbox = subscribe();
  await inbox.next();
  await seek({ lastMessageId: ids[1] });
  expect(await inbox.next()).toMatchObject({ message: { payload: 3 } });
});
