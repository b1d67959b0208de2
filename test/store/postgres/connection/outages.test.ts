import { expect, test } from "vitest";
import { jsonLines } from "../../../cli/support.js";
import { newSchema, runSql } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { scrape } from "../../../support/features/metrics.js";
import { ack, deliveries, ownPostgres, putConsumer, readiness, spawnNodes } from "../../../support/postgres/cluster.js";
import { startPostgresProxy } from "../../../support/postgres/proxy.js";
import { messages, payloadsOf, subscribed } from "../../../support/reading.js";

/** `interrupt` takes Postgres away from both nodes, and gives a function that brings it back. */
async function expectOutageIsOutlasted([a, b], interrupt) {
  const socket = b.connect();
  await putConsumer(a.http, { name: "early", topics: ["t"], ackTimeout: "1h" });
  const reader = messages(socket);
  await subscribed(socket);
  const worker = deliveries(socket, "early");
  await a.http.publish({ topic: "t", payload: "before" });
  const unacked = await worker.next();
  expect(await reader.next()).toMatchObject({ payload: "before" });

  const restore = await interrupt();
  await expect(a.http.publish({ topic: "t", payload: "refused" })).rejects.toMatchObject({ code: "UNAVAILABLE" });
  for (const node of [a, b]) {
    await eventually(readiness(node)).toBe(503);
    expect((await fetch(`${node.url}/healthz`)).status).toBe(200);
    expect(await scrape(node.url)).toMatchObject({ tailwater_store_up: 0 });
  }
  await expect(ack(b.http, [unacked])).rejects.toMatchObject({ code: "UNAVAILABLE" });
  const fromNow = messages(socket);
  const fromOldest = messages(socket, { lastMessageId: "0" });
  const lateWorker = deliveries(socket, "late", 'topics: ["t"], lastMessageId: "0", prefetch: 5');
  // Behind the subscriptions on their socket, so they have all met the outage.
  await expect(socket.publish({ topic: "t", payload: "refused" })).rejects.toMatchObject({ code: "UNAVAILABLE" });

  await restore();
  for (const node of [a, b]) await eventually(readiness(node)).toBe(200);
  await a.http.publish({ topic: "t", payload: "after" });

  expect(await reader.next()).toMatchObject({ payload: "after" });
  expect(payloadsOf(await fromOldest.take(2))).toEqual(["before", "after"]);
  expect(await fromNow.next()).toMatchObject({ payload: "after" });
  expect((await lateWorker.take(2)).map(({ message }) => message.payload)).toEqual(["before", "after"]);
  expect(await ack(a.http, [unacked])).toEqual([true]);
  expect(await worker.next()).toMatchObject({ attempt: 1, message: { payload: "after" } });
  for (const { output } of [a, b]) {
    const logged = jsonLines(output.stderr).map(({ level, msg }) => `${level} ${msg}\n`);
    expect(logged.join("")).toMatch(/^(warn Postgres is away .*\nwarn Postgres is back\.\n)+$/);
    expect(output.stdout + output.stderr).not.toContain("s3cret");
  }
}

test.for(["fast", "crash"])(
  "over a %s restart of Postgres, writes are refused, and readers and workers wait and lose nothing",
  async (how, context) => {
    const postgres = await ownPostgres(context);
    await expectOutageIsOutlasted(await spawnNodes({ db: postgres.url }), async () => {
      await postgres.stop(how);
      return postgres.start;
    });
  },
);

test("while Postgres is silent, writes are refused, and readers and workers wait and lose nothing", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  await expectOutageIsOutlasted(await spawnNodes({ ...database, db: proxy.db, dbTimeout: "1s" }), proxy.blackhole);
});

test("while Postgres is read-only, writes are refused, and readers and workers wait and lose nothing", async (context) => {
  const postgres = await ownPostgres(context);
  const setReadOnly = async (value) => {
    await runSql({ db: postgres.url }, `ALTER SYSTEM SET default_transaction_read_only = ${value}`);
    await runSql({ db: postgres.url }, "SELECT pg_reload_conf()");
  };
  const nodes = await spawnNodes({ db: postgres.url });
  await expectOutageIsOutlasted(nodes, async () => {
    await setReadOnly("on");
    await eventually(readiness(nodes[0])).toBe(503);
    return () => setReadOnly("off");
  });
});

test("a node stops cleanly while Postgres is silent", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const [node] = await spawnNodes({ ...database, db: proxy.db, dbTimeout: "1s" }, [{}]);
  const socket = node.connect();
  messages(socket);
  await subscribed(socket);
  proxy.blackhole();

  expect(await node.kill("SIGTERM")).toMatchObject({ code: 0 });
});
