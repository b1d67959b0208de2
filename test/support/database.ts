import { randomBytes } from "node:crypto";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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
