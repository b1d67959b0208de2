import fc from "fast-check";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { anySelection, isSelected } from "../../support/models/log-model.js";
import { check } from "../../support/properties.js";
import { allPages, history, idsOf, messagesOf } from "../../support/reading.js";

const TOPICS = ["a", "a.x", "b.x", "a.y", "a.x.z", "c", "b.y"];

/** An empty run of ids, then three with messages of several ages and sizes, some of them expired. */
async function fillLog(extraTopics) {
  const clock = new TestClock();
  const settings = { ...newDatabase(), clock, maxPageBytes: 5000 };
  const start = clock.now();
  const log = [];
  const heads = [];
  let running = await startBroker(settings);
  for (let batch = 0; batch < 12; batch++) {
    if (batch % 4 === 0) {
      await running.stop();
      running = await startBroker(settings);
      heads.push(await running.http.run("{ head }"));
    }
    const topics = [...TOPICS, ...Array.from({ length: extraTopics }, (_, index) => `many.${batch}.${index}`)];
    const inputs = topics.map((topic, index) => {
      const serial = log.length + index;
      return { topic, payload: serial % 10, key: "k".repeat((serial % 4) * 200), ttl: serial % 11 === 0 ? 1 : null };
    });
    const ids = await running.http.publishAll(inputs);
    log.push(...inputs.map((input, index) => ({ ...input, id: ids[index], createdAt: clock.now() })));
    clock.advance(2);
  }
  return { socket: running.connect(), start, log, heads };
}

test.each([
  ["few", 0],
  ["many", 12],
])("over %s topics, paging in either direction gives what a naive model does", async (_, extraTopics) => {
  const { socket, start, log, heads } = await fillLog(extraTopics);
  const maybe = (value) => fc.option(value, { freq: 2 });
  const position = maybe(fc.oneof(fc.constantFrom(...idsOf(log)), fc.constantFrom("0", ...heads)));
  const instant = maybe(fc.integer({ min: start - 2, max: start + 26 }));
  const range = fc.record({ lastMessageId: position, before: position, since: instant, until: instant });

  await check(
    fc.asyncProperty(anySelection, range, fc.integer({ min: 1, max: 30 }), async (selection, bounds, limit) => {
      const expected = log.filter(
        (message) =>
          isSelected(selection, message) &&
          message.ttl === null &&
          Number(message.id) > Number(bounds.lastMessageId) &&
          Number(message.id) < Number(bounds.before ?? Infinity) &&
          message.createdAt >= bounds.since &&
          message.createdAt < (bounds.until ?? Infinity),
      );
      for (const newestFirst of [false, true]) {
        const found = await allPages(socket, { ...selection, ...bounds, limit, newestFirst });
        expect(idsOf(messagesOf(found))).toEqual(idsOf(newestFirst ? expected.toReversed() : expected));
        expect(found.filter((page) => page.gap !== null || page.messages.length > limit)).toEqual([]);
        // Whatever the broker gives as a position must be one.
        const { lastMessageId } = found.at(-1);
        expect(await history(socket, { lastMessageId, limit: 1 })).toMatchObject({ gap: null });
      }
    }),
    150,
  );
});
