import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { openBroker, startBroker } from "../../support/broker.js";
import { TestClock } from "../../support/clock.js";
import { runSql } from "../../support/database.js";
import { consumerApi } from "../../support/features/consumers.js";
import { databaseFrom } from "../../support/fixtures.js";

async function run(database, sql: string) {
  if (database.dbSchema) return runSql(database, sql);
  const file = new Database(database.db);
  const statement = file.prepare(sql);
  const result = statement.reader ? statement.all() : statement.run();
  file.close();
  return result;
}

test("an upgrade from the released format that fails at its last step leaves that format, and can be run again", async () => {
  const { database, text } = await databaseFrom({ sqlite: [5], postgres: [4] });
  const shape = database.dbSchema
    ? `SELECT table_name, column_name, (SELECT version FROM tailwater_format) FROM information_schema.columns
       WHERE table_schema = current_schema ORDER BY 1, 2`
    : "SELECT sql, user_version FROM sqlite_schema, pragma_user_version ORDER BY name";
  await run(database, "ALTER TABLE log ADD COLUMN message_bytes integer");
  const before = await run(database, shape);

  await expect(openBroker(database)).rejects.toThrow("message_bytes");

  expect(await run(database, shape)).toEqual(before);
  await run(database, "ALTER TABLE log DROP COLUMN message_bytes");
  const { http } = await startBroker({ ...database, clock: new TestClock(Date.parse("2030-01-01T00:01:00Z")) });
  expect(await consumerApi(http, "billing").ack([/receipt: (\S+)/.exec(text)[1]])).toEqual([true]);
});
