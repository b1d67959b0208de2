import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/store/postgres/connection/connect.js";
import { Target } from "../../../src/store/postgres/connection/target.js";
import { Connector } from "../../../src/store/postgres/libpq/connector.js";
import { Vacuum } from "../../../src/store/postgres/vacuum.js";
import { newSchema, runSql } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";

test("a vacuum that a statement_timeout ends is reported once, and is tried again", async () => {
  const schema = newSchema();
  const database = await connect(schema.db, schema.dbSchema, { dbConnections: 1, dbTimeout: 60_000 });
  onTestFinished(() => database.close());
  await runSql(schema, "ALTER TABLE runs SET (autovacuum_enabled = off)");
  await runSql(schema, "INSERT INTO runs SELECT generate_series(1, 5000)");
  await runSql(schema, "DELETE FROM runs");
  const deadRows = () => runSql(schema, "SELECT pg_stat_get_dead_tuples('runs'::regclass)::int AS count");
  await eventually(deadRows).toEqual([{ count: 5000 }]);
  const reported = [];
  const vacuum = new Vacuum(database, 1, (notice) => reported.push(notice));
  // Only the vacuum's own connection is slowed, and given too little time.
  const options = "-c statement_timeout=20 -c vacuum_cost_delay=100 -c vacuum_cost_limit=1";
  const target = new Target(`${schema.db}?options=${encodeURIComponent(options)}`, schema.dbSchema);
  database.connector = new Connector(target.parameters, { timeoutMs: 60_000, applicationName: "slowed" });
  const slowed = vi.spyOn(database.connector, "connect");

  await vacuum.runIfDue();
  await eventually(async () => {
    await vacuum.runIfDue();
    return slowed.mock.calls.length;
  }).toBe(2);

  expect(reported).toEqual([expect.stringContaining("statement timeout")]);
});
