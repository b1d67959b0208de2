import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { newDatabase } from "../../support/database.js";
import { failure, history, idsOf, payloadsOf } from "../../support/reading.js";

test("a publish goes through only after the topic's last message, and a conflict says which that is", async () => {
  const { http } = await startBroker();
  const first = await http.publish({ topic: "t", expectedLastId: "0" });
  const other = await http.publish({ topic: "other", expectedLastId: "0" });

  for (const expectedLastId of ["0", other]) {
    await expect(http.publish({ topic: "t", expectedLastId })).rejects.toMatchObject({
      ...failure("CONFLICT", new RegExp(`"t" is ${first}, not ${expectedLastId}`)),
      lastMessageId: first,
    });
  }

  const second = await http.publish({ topic: "t", expectedLastId: first });
  expect(idsOf((await history(http, { topics: ["t"] })).messages)).toEqual([first, second]);
});

test("within a batch, an earlier message on the topic counts as its last", async () => {
  const { http } = await startBroker();
  const opening = { topic: "t", expectedLastId: "0" };
  await expect(http.publishAll([opening, opening])).rejects.toMatchObject({ code: "CONFLICT" });
  expect(await http.publishAll([opening, { topic: "t" }, { topic: "u", expectedLastId: "0" }])).toHaveLength(3);
});

test("of writers that race for one place exactly one wins, so a counter loses no step", async () => {
  const { http, connect } = await startBroker();
  const writers = [http, connect(), connect(), connect()];
  let expectedLastId = "0";
  for (let payload = 0; payload < 10; payload++) {
    const racing = [...writers, ...writers].map((writer) => writer.publish({ topic: "t", payload, expectedLastId }));
    const outcomes = await Promise.allSettled(racing);
    expectedLastId = outcomes.find(({ value }) => value)?.value;
    expect(outcomes.filter(({ reason }) => reason).map(({ reason }) => [reason.code, reason.lastMessageId])).toEqual(
      Array(7).fill(["CONFLICT", expectedLastId]),
    );
  }
  expect(payloadsOf((await history(http)).messages)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test("a topic's last id outlives a restart and the message's ttl", async () => {
  const settings = { ...newDatabase(), clock: new TestClock() };
  const before = await startBroker(settings);
  const id = await before.http.publish({ topic: "t", ttl: "1s" });
  await before.stop();
  settings.clock.advance(1000);

  const { http } = await startBroker(settings);
  await expect(http.publish({ topic: "t", expectedLastId: "0" })).rejects.toMatchObject({ lastMessageId: id });
  expect(Number(await http.publish({ topic: "t", expectedLastId: id }))).toBeGreaterThan(Number(id));
});
