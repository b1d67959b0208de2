import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import { inject, onTestFinished } from "vitest";

/** An empty folder that goes when the test ends. */
export function newFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tailwater-test-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** The settings that name a new, empty database of the kind under test. Pass them again to reopen it. */
export function newDatabase() {
  return process.env.TAILWATER_TEST_STORE === "postgres" ? newSchema() : newFile();
}

export function newFile() {
  return { db: join(newFolder(), "test.db") };
}

/** In the Postgres that the tests share. It is dropped when the test ends. */
export function newSchema() {
  const database = { db: inject("postgresUrl"), dbSchema: `test_${randomBytes(8).toString("hex")}` };
  onTestFinished(async () => void (await runSql(database, `DROP SCHEMA IF EXISTS ${database.dbSchema} CASCADE`)));
  return database;
}

/** Gives the rows of one statement, run beside the brokers on a connection of its own. */
export async function runSql({ db, dbSchema = "tailwater" }, text: string, values?: unknown[]) {
  const client = new pg.Client({ connectionString: db });
  await client.connect();
  try {
    await client.query(`SET search_path = ${dbSchema}`);
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The numbers in a query's one column, read beside the brokers from a database of either kind. */
export async function readNumbers(database, query: string): Promise<number[]> {
  if (database.dbSchema) return (await runSql(database, query)).map((row) => Number(Object.values(row)[0]));
  const file = new Database(database.db, { readonly: true });
  try {
    return file.prepare(query).pluck().all();
  } finally {
    file.close();
  }
}
