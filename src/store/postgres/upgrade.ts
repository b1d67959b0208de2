import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Database } from "./connection/database.js";
import { failureKindOf } from "./connection/failures.js";
import type { Sql } from "./connection/transaction.js";
import { FIRST_CHECKED_FORMAT, MIGRATIONS } from "./migrations.js";

/** In multiples of `dbTimeout`. A killed node's row in `nodes` lapses within two. */
const OLD_NODES_WAIT = 3;
const OLD_NODES_POLL_MS = 250;

class OldNodesAreRunning extends Error {
  constructor(version: number, listeners: readonly string[]) {
    // Postgres can keep the connection of a lost machine for hours.
    const ifGone =
      listeners.length === 0
        ? ""
        : `. If they are gone already, end what is left of them with pg_terminate_backend: ${listeners.join(", ")}`;
    super(
      `it has format ${version}, and a node of an older version is still using it. ` +
        `Stop all the old nodes, then start this one again${ifGone}`,
    );
  }
}

/** Creates the schema or brings it up to date, in one transaction. */
export async function upgrade(database: Database, dbTimeout: number, steps = MIGRATIONS): Promise<void> {
  const deadline = performance.now() + OLD_NODES_WAIT * dbTimeout;
  for (;;) {
    try {
      return await database.migrate((sql) => migrate(sql, database, steps));
    } catch (error) {
      if (failureKindOf(error) === "lock timeout")
        throw new Error(
          "its upgrade needs tables that another session has locked, as pg_dump and VACUUM do. Try again later",
        );
      if (!(error instanceof OldNodesAreRunning) || performance.now() > deadline) throw error;
      await sleep(OLD_NODES_POLL_MS);
    }
  }
}

async function migrate(sql: Sql, database: Database, steps: readonly string[]): Promise<void> {
  const { schema } = database.target;
  // Brokers that start together take turns, however long the first one's upgrade is.
  sql.send("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))", `tailwater migration of ${schema}`);
  const version = await openSchema(sql, schema);
  if (version > steps.length) {
    throw new Error(`it has format ${version}, and this version knows up to ${steps.length}. Upgrade Tailwater`);
  }
  if (version === steps.length) return;
  if (version > 0 && version < FIRST_CHECKED_FORMAT) await throwIfNodesAreRunning(sql, version, database.tag);
  sql.send(database.limitLockWaits);
  await lockTables(sql, schema);
  for (const step of steps.slice(version)) sql.send(step);
  sql.send("UPDATE log SET hint_secret = $1", randomBytes(32).toString("base64"));
  sql.send("UPDATE tailwater_format SET version = $1", steps.length);
}

/** Gives its format, which is 0 for a new one. */
async function openSchema(sql: Sql, schema: string): Promise<number> {
  // The catalogs are queried as tables, since their caches may not yet show what the last holder of the lock made.
  const [found] = await sql.rows<{ encoding: string; hasSchema: boolean; hasTables: boolean; hasFormat: boolean }>(
    `SELECT current_setting('server_encoding') AS encoding,
       EXISTS (SELECT FROM pg_namespace WHERE nspname = $1) AS "hasSchema",
       EXISTS (SELECT FROM pg_tables WHERE schemaname = $1) AS "hasTables",
       EXISTS (SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'tailwater_format') AS "hasFormat"`,
    schema,
  );
  if (found?.encoding !== "UTF8" && found?.encoding !== "SQL_ASCII") {
    throw new Error(`its encoding is ${found?.encoding}, which cannot hold all text. Use a database in UTF8`);
  }
  if (found.hasTables && !found.hasFormat) {
    throw new Error("it has tables that are not Tailwater's. Choose another --db-schema");
  }
  if (!found.hasSchema) sql.send(`CREATE SCHEMA ${pg.escapeIdentifier(schema)}`);
  if (!found.hasFormat) sql.send("CREATE TABLE tailwater_format AS SELECT 0 AS version");
  return (await sql.value<number>("SELECT version FROM tailwater_format")) ?? 0;
}

/**
 * A node that does not check the format would go on taking clients, and fail their calls. It shows by its listening
 * connection, or behind a pooler by its row, while it has clients. Triggers stop the writes of one that is missed.
 */
async function throwIfNodesAreRunning(sql: Sql, version: number, channel: string): Promise<void> {
  const listeners = await sql.column<string>(
    `SELECT concat('pid ', pid, ' from ' || host(client_addr)) FROM pg_stat_activity
     WHERE datname = current_database() AND query = $1 ORDER BY pid`,
    `LISTEN ${channel}`,
  );
  const hasRow = version > 1 && (await sql.value("SELECT EXISTS (SELECT FROM nodes WHERE lapses_at > now())"));
  if (listeners.length > 0 || hasRow) throw new OldNodesAreRunning(version, listeners);
}

/**
 * Every transaction of a node reads `tailwater_format` first. So locking that waits for those under way while holding
 * nothing that they need, and later ones find the new format. The other locks are for nodes that do not check.
 */
async function lockTables(sql: Sql, schema: string): Promise<void> {
  const tables = await sql.column<string>(
    `SELECT tablename FROM pg_tables WHERE schemaname = $1 AND pg_has_role(tableowner, 'USAGE')
     ORDER BY tablename != 'tailwater_format', tablename`,
    schema,
  );
  sql.send(`LOCK TABLE ${tables.map(pg.escapeIdentifier).join(", ")}`);
}
