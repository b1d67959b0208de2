import { chownSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { canPublish, publishUntilFull, smallDisk } from "../../support/limits/small-disk.js";
import { ownPostgres } from "../../support/postgres/cluster.js";
import { spawnBroker } from "../../support/process.js";
import { history } from "../../support/reading.js";

test("while the disk of Postgres's tables is full, publishes get STORAGE_FULL and reads go on", async (context) => {
  const { folder, fill, free } = smallDisk(context, 8);
  const postgres = await ownPostgres(context);
  const location = join(folder, "tables");
  mkdirSync(location);
  if (postgres.user.uid !== undefined) chownSync(location, postgres.user.uid, postgres.user.gid);
  const db = postgres.url;
  await runSql({ db }, `CREATE TABLESPACE small LOCATION '${location}'`);
  await runSql({ db }, "ALTER ROLE CURRENT_USER SET default_tablespace = small");
  const { http } = await spawnBroker({ db });
  const ids = [await http.publish({ topic: "t" })];

  fill();
  ids.push(...(await publishUntilFull(http)));
  expect((await history(http)).messages.map(({ id }) => id)).toEqual(ids);

  free();
  await eventually(canPublish(http)).toBe(true);
});
