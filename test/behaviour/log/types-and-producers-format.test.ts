// SQLite's format 8 and Postgres's 7 add types, producers, and leases that are kept in their consumer's row.
// The next ones, 9 and 8, add the log's size.
import { expect, test } from "vitest";
import { TestClock } from "../../support/clock.js";
import { scrape } from "../../support/features/metrics.js";
import { databaseFrom } from "../../support/fixtures.js";
import { startGuarded } from "../../support/tokens.js";

async function openFixture(formats = { sqlite: [8], postgres: [7] }) {
  const { database, text } = await databaseFrom(formats);
  const clock = new TestClock(Date.parse("2030-01-01T00:00:30Z"));
  const started = await startGuarded({ ...database, clock });
  const ann = await started.as("ann", { publish: [">"], subscribe: [">"], consume: [">"] });
  return { ...started, ann, clock, receipt: /receipt: (\S+)/.exec(text)[1] };
}

test("it keeps its types, and answers a producer's number with its first message", async () => {
  const { ann } = await openFixture();
  const repeat = `mutation {
    publish(input: { topic: "orders.8.placed", payload: { orderId: "8", total: 0 } }, producer: { id: "till", number: "1", answeredBelow: "0" }) {
      duplicate
      message { event { ... on OrderPlaced { total } } }
    }
  }`;
  expect(await ann.run(repeat)).toEqual({ duplicate: true, message: { event: { total: 3 } } });
  await expect(ann.publish({ topic: "orders.9.placed", payload: "oops" })).rejects.toThrow(/OrderPlaced/);
});

test("it keeps its leases: one is acked by its receipt, and the other runs out", async () => {
  const { ann, clock, receipt } = await openFixture();
  const pull = (wait = "0s") =>
    ann.run(`mutation { pull(consumer: "billing", wait: "${wait}") { deliveries { attempt message { topic } } } }`);
  expect(await pull()).toEqual({ deliveries: [] });
  expect(await ann.run(`mutation { ack(receipts: ["${receipt}"]) { ok } }`)).toEqual([{ ok: true }]);

  clock.advance(60 * 60_000);
  expect(await pull()).toEqual({ deliveries: [{ attempt: 2, message: { topic: "orders.7.placed" } }] });
});

test("the next format keeps the log's size, and its leases", async () => {
  const { url, admin, ann, receipt } = await openFixture({ sqlite: [9], postgres: [8] });
  expect(await scrape(url, { authorization: `Bearer ${admin.token}` })).toMatchObject({
    tailwater_log_bytes: 53 + 2 * 200,
  });
  expect(await ann.run(`mutation { ack(receipts: ["${receipt}"]) { ok } }`)).toEqual([{ ok: true }]);
});
