import { expect, test } from "vitest";
import { range, startConsumer } from "../../../support/features/consumers.js";

async function setUp() {
  const started = await startConsumer({ maxInFlight: 2000 });
  const find = async (args: string) =>
    (
      await started.client.run(`{ consumer(name: "workers") { deadLetters(${args}) { message { payload } } } }`)
    ).deadLetters.map(({ message }) => message.payload);
  const clear = (field: string, args: string) =>
    started.client.run(`mutation { ${field}(consumer: "workers", ${args}) }`);
  return { ...started, find, clear };
}

test("dead letters are found by their reason's text and their time, and redriven or discarded by the same", async () => {
  const { clock, publish, pull, nack, timeIn, find, clear } = await setUp();
  const ids = await publish(1, 2, 3, 4);
  const leases = await pull();
  const times = [];
  for (const [index, reason] of ["Time-out ÉLAN", "100% full: ΣΥΣΤΗΜΑ", "time-out", null].entries()) {
    times.push(timeIn(0));
    await nack(leases[index], { retry: false, reason });
    clock.advance(1000);
  }

  expect(await find('reason: "TIME-OUT"')).toEqual([1, 3]);
  expect(await find('reason: "élan"')).toEqual([1]);
  expect(await find('reason: "ΣΥΣ"')).toEqual([2]);
  expect(await find('reason: "%"')).toEqual([2]);
  expect(await find(`since: "${times[1]}", until: "${times[3]}"`)).toEqual([2, 3]);
  expect(await find(`reason: "time", after: "${ids[0]}"`)).toEqual([3]);
  expect(await clear("redrive", `reason: "time", since: "${times[1]}"`)).toBe(1);
  expect(await clear("discardDeadLetters", `reason: "time", messageIds: ["${ids[0]}", "${ids[1]}"]`)).toBe(1);
  expect(await find("first: 10")).toEqual([2, 4]);
  for (const args of ['reason: ""', `since: "${times[1]}", until: "${times[0]}"`]) {
    await expect(clear("discardDeadLetters", args)).rejects.toMatchObject({ code: "BAD_USER_INPUT" });
  }
});

test("a search goes on past any number of dead letters that do not match", async () => {
  const { publish, pull, nack, find, clear } = await setUp();
  await publish(...range(1, 1003));
  await nack(await pull({ limit: 1000 }), { retry: false, reason: "common" });
  await nack(await pull(), { retry: false, reason: "rare" });
  expect(await find('reason: "rare", first: 2')).toEqual([1001, 1002]);
  expect(await clear("redrive", 'reason: "rare"')).toBe(3);
});
