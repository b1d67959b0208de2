import { expect, test } from "vitest";
import { runSql } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { startPgBouncer } from "../../../support/postgres/bouncer.js";
import { ack, deliveries, putConsumer, spawnNodes } from "../../../support/postgres/cluster.js";
import { idsOf, messages, numbered } from "../../../support/reading.js";

test("nodes share a log and a consumer through PgBouncer in transaction mode, and leave no settings on it", async (context) => {
  const { db } = await startPgBouncer(context);
  const sockets = (await spawnNodes({ db, dbSchema: "events" })).map((node) => node.connect());
  await putConsumer(sockets[0], { name: "c", topics: ["t"], ackTimeout: "1h" });
  const readers = sockets.map((socket) => messages(socket, { lastMessageId: "0" }));
  const worker = deliveries(sockets[1], "c", "prefetch: 20");

  const publishing = sockets.flatMap((socket) => numbered(50).map((input) => socket.publish(input)));
  const published = (await Promise.all(publishing)).sort();

  for (const reader of readers) expect(idsOf(await reader.take(100))).toEqual(published);
  while (worker.items.length < 100) expect(await ack(sockets[0], await worker.take(20))).not.toContain(false);
  expect(worker.items.map(({ message }) => message.id)).toEqual(published);
  const changed = "SELECT name FROM pg_settings WHERE source = 'session' AND name ~ 'enable_|timeout|jit|commit'";
  for (const _ of [1, 2, 3]) expect(await runSql({ db }, changed)).toEqual([]);
});

test("a restart of Postgres behind PgBouncer is noticed, and readers lose nothing", async (context) => {
  const { db, postgres } = await startPgBouncer(context);
  const [a, b] = await spawnNodes({ db, dbTimeout: "2s" });
  const reader = messages(b.connect(), { lastMessageId: "0" });
  const before = await a.http.publish({ topic: "t" });
  await reader.next();

  await postgres.stop("crash");
  await postgres.start();

  const publish = () => a.http.publish({ topic: "t", idempotencyKey: "after" });
  await eventually(publish).toMatch(/^\d+$/);
  const after = await publish();
  expect(await reader.next()).toMatchObject({ id: after });
  // A new run of ids has begun.
  expect(Number(after)).toBeGreaterThan(Number(before) + 1);
});
