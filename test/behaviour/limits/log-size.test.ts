import { expect, test } from "vitest";
import { eventually } from "../../support/eventually.js";
import { scrape } from "../../support/features/metrics.js";
import { HOUR, startRetention } from "../../support/features/retention.js";
import { iso, MINUTE, startScheduling } from "../../support/features/schedules.js";

/** With its quotes and its row, a message of this payload counts 1,000 bytes. */
const PAYLOAD = "x".repeat(798);
const FULL = { code: "STORAGE_FULL", message: expect.stringContaining("--max-log-bytes") };

async function startFull(policy?) {
  const logged = [];
  const started = await startRetention(policy, { maxLogBytes: 3000, report: (notice) => logged.push(notice) });
  const workers = await started.consumer();
  const first = await started.client.publish({ topic: "t", payload: PAYLOAD, idempotencyKey: "first" });
  await started.publish(PAYLOAD, PAYLOAD);
  return { ...started, workers, first, logged };
}

test("at the limit every way of publishing is refused, and a retry of what was stored is answered", async () => {
  const { client, http, url, first, logged, publish } = await startFull();

  await expect(client.publish({ topic: "other" })).rejects.toMatchObject(FULL);
  await expect(http.publish({ topic: "t" })).rejects.toMatchObject(FULL);
  await expect(publish(1, 2)).rejects.toMatchObject(FULL);
  await expect(client.run(`mutation { reply(to: "${first}", payload: 1) { id } }`)).rejects.toMatchObject(FULL);
  const put = 'mutation { putSchedule(input: { message: { topic: "t" }, after: "1m" }) { id } }';
  await expect(client.run(put)).rejects.toMatchObject(FULL);
  const posted = { method: "POST", headers: { "content-type": "application/json" }, body: "1" };
  expect((await fetch(`${url}/events?topic=t`, posted)).status).toBe(507);

  expect(await client.publish({ topic: "t", payload: PAYLOAD, idempotencyKey: "first" })).toBe(first);
  expect((await fetch(`${url}/readyz`)).status).toBe(200);
  expect(await scrape(url)).toMatchObject({
    tailwater_storage_full_total: 5,
    tailwater_log_bytes: 3000,
    tailwater_max_log_bytes: 3000,
  });
  expect(logged).toEqual(["The log (--max-log-bytes) is full. Publishes are refused until there is room."]);
});

test("workers lease, retry, give up and ack on a full log, and cleanup then makes room", async () => {
  const { workers, publish, cleanUpAfter } = await startFull({ deleteWhenAcked: true });
  const [done, retried, dead] = await workers.pull({ limit: 3 });

  expect(await workers.nack(retried, { delay: "1h" })).toEqual([true]);
  expect(await workers.nack(dead, { retry: false })).toEqual([true]);
  expect(await workers.redrive()).toBe(1);
  await expect(publish(1)).rejects.toMatchObject(FULL);
  expect(await workers.ack(done)).toEqual([true]);
  await cleanUpAfter(MINUTE);

  expect(await publish(PAYLOAD)).toHaveLength(1);
  await expect(publish(1)).rejects.toMatchObject(FULL);
});

test("a call that finds any room is stored whole, and each kind of removal gives back what it took", async () => {
  const { broker, client, putPolicy, deleteMessage, deleteTopic, cleanUpAfter } = await startRetention(undefined, {
    maxLogBytes: 1,
  });
  await putPolicy({ pattern: "aged", maxAge: "1m" });
  await putPolicy({ pattern: "capped", maxMessages: 1 });
  await putPolicy({ pattern: "compacted", compact: true, maxAge: "1m" });
  const message = (topic, more = {}) => ({ topic, key: "k", headers: { h: "é" }, payload: PAYLOAD, ...more });
  const [deleted] = await client.publishAll([
    message("t"),
    message("t", { ttl: "1m" }),
    ...["aged", "capped", "capped", "compacted", "compacted"].map((topic) => message(topic)),
  ]);

  await deleteMessage(deleted);
  await deleteTopic("capped");
  await cleanUpAfter(HOUR);
  await deleteTopic("compacted");
  await cleanUpAfter(HOUR);

  expect(await broker.deps.store.reads.logTotals()).toMatchObject({ messageCount: 0, messageBytes: 0 });
  await client.publish({ topic: "t" });
});

test("a schedule that falls due on a full log waits, and is published once there is room", async () => {
  const { client, clock, logged } = await startScheduling({ maxLogBytes: 1000 });
  const { id } = await client.putSchedule({ message: { topic: "t", payload: 1 }, after: "1m" });
  const filler = await client.publish({ topic: "filler", payload: PAYLOAD });
  clock.advance(MINUTE);
  await eventually(() => logged).toEqual([expect.stringContaining("is full")]);
  expect(await client.schedule({ id })).toMatchObject({ refusedCount: 0, nextAt: iso(MINUTE) });

  await client.deleteMessage(filler.id);
  await eventually(async () => {
    clock.advance(500);
    return (await client.history("t")).messages.map(({ payload }) => payload);
  }).toEqual([1]);
});

test("on a full log a schedule can be replaced and a configuration applied, so that a deployment can start", async () => {
  const { client } = await startScheduling({ maxLogBytes: 1 });
  const nightly = { name: "nightly", message: { topic: "t" }, cron: "0 3 * * *" };
  const { id } = await client.putSchedule(nightly);
  await client.publish({ topic: "filler" });

  expect(await client.putSchedule({ ...nightly, cron: "0 4 * * *" })).toMatchObject({ id, cron: "0 4 * * *" });
  await expect(client.putSchedule({ ...nightly, name: "new" })).rejects.toMatchObject(FULL);
  await client.apply({ schedules: [{ ...nightly, name: "new" }] });
  expect(await client.schedule({ name: "new" })).toMatchObject({ cron: nightly.cron });
});
