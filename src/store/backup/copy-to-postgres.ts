import { existsSync } from "node:fs";
import Sqlite from "better-sqlite3";
import { BrokerError, badInput, messageOf, quote } from "../../model/errors.js";
import { LOG } from "../columns/retention-columns.js";
import { checkFilePath } from "../file-path.js";
import { runLocked } from "../postgres/commit.js";
import { connect } from "../postgres/connection/connect.js";
import type { DatabaseOptions } from "../postgres/connection/database.js";
import { driverError } from "../postgres/connection/failures.js";
import { isPostgresUrl, looksLikeAddress } from "../postgres/connection/target.js";
import type { Sql } from "../postgres/connection/transaction.js";
import { chunksOf, insertRows } from "../postgres/rows/bulk.js";
import { UPDATE_LOG } from "../postgres/rows/log-rows.js";
import { indexAnswerGroups } from "../postgres/rows/unconfirmed-rows.js";
import { type DatabaseFile, openDatabaseFile } from "../sqlite/database-file.js";
import { LITESTREAM_TABLES } from "../sqlite/litestream/replicated-file.js";

export interface CopyOptions extends DatabaseOptions {
  from: string;
  to: string;
  dbSchema: string;
  now(): number;
  onProgress(progress: { table: string; copied: number; total: number }): void;
}

export interface CopyResult {
  /** For people to read. */
  target: string;
  /** By table. */
  rows: Record<string, number>;
}

/** What a broker writes just by starting, which does not make a target "not empty". */
const START_UP_TABLES = ["log", "runs"];

/** Copies a stopped SQLite log into an empty Postgres schema, in one transaction: all of it, or nothing. */
export async function copyToPostgres(options: CopyOptions): Promise<CopyResult> {
  const { from, to, dbSchema } = options;
  checkFilePath(from, "--from");
  checkFilePath(to, "--to");
  if (looksLikeAddress(from) || !isPostgresUrl(to))
    throw badInput("--from takes a SQLite file, and --to a postgres:// URL.");
  if (!existsSync(from)) throw badInput(`There is no file ${quote(from)}. Give --from the file that --db named.`);
  const file = openSource(from);
  // Not read-only, since that would leave the WAL's files behind.
  const source = new Sqlite(file.path);
  try {
    const database = await connect(to, dbSchema, options);
    const { target } = database;
    try {
      const rows = await database.writeWithoutTimeout((sql) => copyTables(source, sql, target.description, options));
      return { target: target.description, rows };
    } catch (error) {
      if (error instanceof BrokerError && error.code !== "UNAVAILABLE") throw error;
      const cause =
        error instanceof BrokerError
          ? "Postgres was lost during the commit, which may have succeeded"
          : target.explain(driverError(error));
      throw new BrokerError(
        "UNAVAILABLE",
        `The copy failed (${cause}). It is all or nothing, so it is safe to run again.`,
      );
    } finally {
      await database.close();
    }
  } finally {
    source.close();
    file.lock.release();
  }
}

function openSource(path: string): DatabaseFile {
  try {
    return openDatabaseFile(path);
  } catch (cause) {
    // The message names the flag of `serve`, so swap in this command's.
    throw new BrokerError("UNAVAILABLE", messageOf(cause).replace(/ --db\b/, " --from"), { cause });
  }
}

async function copyTables(
  source: Sqlite.Database,
  sql: Sql,
  target: string,
  options: CopyOptions,
): Promise<CopyResult["rows"]> {
  const tables = source
    .prepare<[], string>("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    .pluck()
    .all()
    .filter((name) => !LITESTREAM_TABLES.includes(name));
  sql.send(`LOCK TABLE ${tables.join(", ")} IN EXCLUSIVE MODE`);
  for (const table of tables.filter((name) => !START_UP_TABLES.includes(name))) {
    if (await sql.value(`SELECT EXISTS (SELECT FROM ${table})`)) {
      throw new BrokerError(
        "CONFLICT",
        `Cannot copy into ${target}: it has ${table} already. Choose another --db-schema.`,
      );
    }
  }

  const rows: CopyResult["rows"] = {};
  sql.send("DELETE FROM runs");
  for (const table of tables.filter((name) => name !== "log"))
    rows[table] = await copyRows(source, sql, table, options);
  indexAnswerGroups(sql, 0);
  sql.send(UPDATE_LOG, ...(source.prepare(`SELECT ${LOG.names} FROM log`).raw().get() as unknown[]));
  // Brokers that are running on the target see from the new run that the log under them has changed.
  await runLocked(sql, { kind: "log" }, [{ name: "openRun", input: null, now: options.now() }]);
  sql.send(`ANALYZE ${tables.join(", ")}`);
  return rows;
}

async function copyRows(
  source: Sqlite.Database,
  sql: Sql,
  table: string,
  { onProgress }: CopyOptions,
): Promise<number> {
  const total = source.prepare(`SELECT count(*) FROM ${table}`).pluck().get() as number;
  const select = source.prepare(`SELECT * FROM ${table}`).raw();
  const columns = select
    .columns()
    .map((column) => column.name)
    .join(", ");
  let copied = 0;
  for (const chunk of chunksOf(select.iterate() as Iterable<unknown[]>)) {
    insertRows(sql, table, columns, chunk);
    // Waiting for a reply keeps only one chunk in memory, and keeps the progress accurate.
    await sql.count("SELECT 1");
    copied += chunk.length;
    onProgress({ table, copied, total });
  }
  return copied;
}
