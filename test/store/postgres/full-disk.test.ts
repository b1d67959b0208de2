import { chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { canPublish, publishUntilFull, smallDisk } from "../../support/limits/small-disk.js";
import { ack, ownPostgres, pull, putConsumer, spawnNodes } from "../../support/postgres/cluster.js";
import { spawnBroker } from "../../support/process.js";
import { history } from "../../support/reading.js";

async function tablesOnSmallDisk(context) {
  const { folder, fill, free } = smallDisk(context, 8);
  const postgres = await ownPostgres(context, { autovacuum: "off" });
  const location = join(folder, "tables");
  mkdirSync(location);
  if (postgres.user.uid !== undefined) chownSync(location, postgres.user.uid, postgres.user.gid);
  const db = postgres.url;
  await runSql({ db }, `CREATE TABLESPACE small LOCATION '${location}'`);
  await runSql({ db }, "ALTER ROLE CURRENT_USER SET default_tablespace = small");
  return { db, fill, free };
}

test("while the disk of Postgres's tables is full, publishes get STORAGE_FULL and reads go on", async (context) => {
  const { db, fill, free } = await tablesOnSmallDisk(context);
  const { http } = await spawnBroker({ db });
  const ids = [await http.publish({ topic: "t" })];

  fill();
  ids.push(...(await publishUntilFull(http)));
  expect((await history(http)).messages.map(({ id }) => id)).toEqual(ids);

  free();
  await eventually(canPublish(http)).toBe(true);
});

test("under --max-log-bytes, every node refuses publishes before the disk is full, and workers drain the log", async (context) => {
  const { db } = await tablesOnSmallDisk(context);
  const [a, b] = await spawnNodes({ db, maxLogBytes: "3MiB", cleanupInterval: "1s" });
  await a.http.run('mutation { putPolicy(input: { pattern: "t", deleteWhenAcked: true }) { pattern } }');
  await putConsumer(a.http, { name: "c", topics: ["t"] });

  await runSql({ db }, "CREATE EXTENSION pg_freespacemap SCHEMA tailwater");
  const reusablePages = `SELECT avg(avail) > 6000 AS "isMost"
    FROM pg_freespace((SELECT reltoastrelid FROM pg_class WHERE oid = 'messages'::regclass))`;

  // In all, more than the disk holds.
  for (const _ of [1, 2, 3]) {
    const stored = (await Promise.all([publishUntilFull(a.http), publishUntilFull(b.http)])).flat();
    expect(stored).toHaveLength(53);
    for (let acked = 0; acked < stored.length; ) {
      const verdicts = await ack(b.http, await pull(b.http, "c"));
      expect(verdicts).not.toContain(false);
      acked += verdicts.length;
    }
    await eventually(() => a.http.run('{ topic(name: "t") { messageCount } }')).toEqual({ messageCount: 0 });
    await eventually(() => runSql({ db }, reusablePages)).toEqual([{ isMost: true }]);
  }
});
