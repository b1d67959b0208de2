import { withFilter } from "graphql-subscriptions";
import { filter, map, pipe, Repeater } from "graphql-yoga";
import { expect, test } from "vitest";
import { deferred } from "../../../src/client/waiting.js";
import { eventually } from "../../support/eventually.js";
import { distinctThrough, EVENTS, setUpApi } from "../../support/features/own-schema.js";

/** Each passes on the numbers of the topic "n", and awaits `step` on the way. */
const OPERATORS = {
  "a slow resolver": (step) => (pubSub) => ({ subscribe: () => pubSub.subscribe("n"), resolve: step }),
  "pipe and map": (step) => (pubSub) => () => pipe(pubSub.subscribe("n"), map(step)),
  "pipe, filter and map": (step) => (pubSub) => () =>
    pipe(
      pubSub.subscribe("n"),
      map((n) => n),
      filter(step),
      map((n) => n),
    ),
  "a slow resolver behind map": (step) => (pubSub) => ({
    subscribe: () =>
      pipe(
        pubSub.subscribe("n"),
        map((n) => n),
      ),
    resolve: step,
  }),
  withFilter: (step) => (_, engine) =>
    withFilter(
      () => engine.asyncIterableIterator(["other", "n"]),
      async (n) => Boolean(await step(n)),
    ),
  "an async generator": (step) => (pubSub) =>
    async function* () {
      await new Promise(setImmediate);
      for await (const n of pubSub.subscribe("n")) yield await step(n);
    },
  "Repeater.merge": (step) => (pubSub) => ({
    subscribe: () => Repeater.merge([pubSub.subscribe("n"), Repeater.merge([])]),
    resolve: step,
  }),
  "a filter of the broker's": (step) => (pubSub) => ({
    subscribe: () => pubSub.subscribe("n", { filter: { path: "payload", gt: 0 } }),
    resolve: step,
  }),
};

test.each(Object.keys(OPERATORS))("a message that is still inside %s is not lost with its process", async (name) => {
  const stuck = deferred();
  const stickAtThree = (n) => (n === 3 ? new Promise(() => stuck.resolve()) : n);
  const { connect, started, publishAll, untilStored, stored, failOver } = await setUpApi(OPERATORS[name](stickAtThree));
  const inbox = connect().subscribe(EVENTS);
  await started.next();
  const ids = await publishAll("n", [1, 2, 3, 4]);
  await Promise.all([stuck.promise, untilStored(ids[1])]);
  expect(new Set(await stored())).toEqual(new Set([Number(ids[1])]));

  await failOver(
    () => publishAll("n", [5]),
    OPERATORS[name]((n) => n),
  );
  expect(await inbox.take(5)).toEqual([1, 2, 3, 4, 5]);
});

test("a message that waits in a merge, behind another topic's, is not lost", async () => {
  const stuck = deferred();
  const merged = (resolve) => (pubSub) => ({
    subscribe: () => Repeater.merge([pubSub.subscribe("a"), pubSub.subscribe("b")]),
    resolve,
  });
  const { connect, started, publishAll, untilStored, failOver } = await setUpApi(
    merged((n) => (n === 2 ? new Promise(() => stuck.resolve()) : n)),
  );
  const inbox = connect().subscribe(EVENTS);
  await started.take(2);
  const [first] = await publishAll("a", [1, 2]);
  await stuck.promise;
  await publishAll("b", [3, 4]);
  await untilStored(first);

  await failOver(
    undefined,
    merged((n) => n),
  );
  expect((await inbox.take(4)).sort()).toEqual([1, 2, 3, 4]);
});

test("two subscriptions to one topic in one operation each have their own position", async () => {
  const twice = (step) => (pubSub) => () =>
    Repeater.merge([pubSub.subscribe("n"), pipe(pubSub.subscribe("n"), map(step))]);
  const { connect, started, publishAll, untilStored, failOver } = await setUpApi(twice(() => new Promise(() => {})));
  const inbox = connect().subscribe(EVENTS);
  await started.take(2);
  await untilStored((await publishAll("n", [1, 2]))[1]);

  await failOver(
    undefined,
    twice((n) => -n),
  );
  expect(await inbox.take(4)).toEqual([1, 2, -1, -2]);
});

test("what a filter drops is passed for good, though nothing was sent", async () => {
  const { connect, started, publishAll, untilStored } = await setUpApi(
    (pubSub) => () =>
      pipe(
        pubSub.subscribe("n"),
        filter((n) => n > 2),
      ),
  );
  const inbox = connect().subscribe(EVENTS);
  await started.next();
  await untilStored((await publishAll("n", [1, 2]))[1]);
  await publishAll("n", [3]);
  expect(await inbox.next()).toBe(3);
});

test("a first value is sent only once the start of the subscription beside it is stored", async () => {
  const { connect, stored, publishAll, failOver } = await setUpApi(
    (pubSub) => () => Repeater.merge([0, pubSub.subscribe("n")]),
  );
  const inbox = connect().subscribe(EVENTS);
  expect(await inbox.next()).toBe(0);
  expect(await stored()).toHaveLength(1);
  await failOver(() => publishAll("n", [1]));
  expect(await distinctThrough(inbox, 1)).toEqual([0, 1]);
});

test("a generator that subscribes after it has yielded, and after another subscription has ended, resumes both", async () => {
  const { connect, started, publishAll, failOver } = await setUpApi(
    (pubSub) =>
      async function* () {
        yield 0;
        for await (const _ of pubSub.subscribe("ready")) break;
        yield* pubSub.subscribe("n");
      },
  );
  const inbox = connect().subscribe(EVENTS);
  await started.next();
  await publishAll("ready", [true]);
  await started.next();
  await failOver(() => publishAll("n", [1, 2]));
  expect(await distinctThrough(inbox, 2)).toEqual([0, 1, 2]);
});

test("a generator that is waiting for a message is ended when its client goes", async () => {
  const ended = deferred();
  const { connect, direct } = await setUpApi(
    (pubSub) =>
      async function* () {
        try {
          for await (const n of pubSub.subscribe("n")) yield n;
        } finally {
          ended.resolve();
        }
      },
  );
  const client = connect();
  client.subscribe(EVENTS);
  await eventually(() => direct.listeners("n")).toBe(1);
  await client.close();
  await ended.promise;
  await eventually(() => direct.listeners("n")).toBe(0);
});
