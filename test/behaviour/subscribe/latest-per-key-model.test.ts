import fc from "fast-check";
import { expect, test } from "vitest";
import { KEEP_RETRYING, webSocketClient } from "../../support/clients.js";
import { compact, latestPage, latestPages, stateAfter } from "../../support/features/latest.js";
import { startProxy } from "../../support/network/proxy.js";
import { startPair } from "../../support/nodes.js";
import { check } from "../../support/properties.js";

const change = fc.record({
  topic: fc.constantFrom("compacted", "whole"),
  key: fc.constantFrom(..."abcde"),
  payload: fc.option(fc.nat(9), { freq: 4 }),
});
const batch = fc.array(change, { minLength: 1, maxLength: 12 });
const reader = fc.record({
  kind: fc.constantFrom("polling", "stock", "resubscribing"),
  limit: fc.integer({ min: 1, max: 4 }),
  below: fc.option(fc.integer({ min: 3, max: 8 }), { freq: 2 }),
});
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ batch, waits: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ reader }) },
  { weight: 1, arbitrary: fc.constant({ compacts: true }) },
  { weight: 1, arbitrary: fc.constant({ cuts: true }) },
);

const hasEnd = (found) => found.some((page) => page.messages.some(({ key }) => key === "end"));

/** Each gives all the pages up to the one with the key "end". */
const READERS = {
  async polling({ http }, args) {
    const found = [];
    while (!hasEnd(found)) {
      found.push(await latestPage(http, { ...args, lastMessageId: found.at(-1)?.lastMessageId, wait: "50s" }));
    }
    return found;
  },
  async stock({ unsteady }, args) {
    const inbox = latestPages(unsteady, args);
    await inbox.until(hasEnd);
    inbox.stop();
    return inbox.items;
  },
  async resubscribing({ steady }, args) {
    const found = [];
    while (!hasEnd(found)) {
      const inbox = latestPages(steady, { ...args, lastMessageId: found.at(-1)?.lastMessageId });
      found.push(...(await inbox.until((items) => items.length >= 2 || hasEnd(items))));
      inbox.stop();
    }
    return found;
  },
};

test.each([1, 1e6])(
  "with a window of %d bytes, amid publishes, reconnects and compaction, every reader ends with the current state",
  async (windowBytes) => {
    const [writing, reading] = await startPair({ windowBytes });
    const proxy = await startProxy(reading.url);
    const steady = reading.connect();
    const clients = { http: reading.http, steady, unsteady: webSocketClient(proxy.url, KEEP_RETRYING) };
    const publishers = [writing.connect(), steady];
    await compact(steady, "*.compacted");
    let runs = 0;

    await check(
      fc.asyncProperty(batch, fc.array(step, { minLength: 10, maxLength: 25 }), async (initial, steps) => {
        const run = `run${runs++}`;
        const log = [];
        const publish = async (changes, socket = steady) => {
          const inputs = changes.map((one) => ({ ...one, topic: `${run}.${one.topic}` }));
          const ids = await socket.publishAll(inputs);
          log.push(...inputs.map((one, index) => ({ ...one, id: ids[index] })));
        };
        const join = ({ kind, limit, below }) => {
          const filter = below === null ? null : { path: "payload", lt: below };
          return { below, found: READERS[kind](clients, { topics: [`${run}.*`], limit, filter }) };
        };

        await publish(initial);
        const readers = [];
        const work = [];
        for (const [index, next] of steps.entries()) {
          if (next.batch) work.push(publish(next.batch, publishers[index % 2]));
          if (next.reader) readers.push(join(next.reader));
          if (next.compacts) work.push(writing.broker.cleanup.run());
          if (next.cuts) proxy.cut();
          if (next.waits) await work.at(-1);
        }
        await Promise.all(work);
        await publish([{ topic: "whole", key: "end", payload: 0 }]);

        const newest = stateAfter([{ messages: log.sort((a, b) => a.id - b.id), removed: [] }]);
        for (const { below, found } of readers) {
          const expected = Object.entries(newest).filter(([, value]) => value !== null && value < (below ?? 10));
          expect(stateAfter(await found)).toEqual(Object.fromEntries(expected));
          expect((await found).filter((page) => page.gap !== null)).toEqual([]);
        }
      }),
      15,
    );
  },
);
