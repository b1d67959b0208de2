import { readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import pg from "pg";
import { onTestFinished } from "vitest";
import { newFolder, newSchema, runSql } from "../database.js";
import { eventually } from "../eventually.js";
import { spawnCommand } from "../process.js";

/** The tables that users are told to create. */
const [SQLITE_TABLE, POSTGRES_TABLE] = [
  ...readFileSync("docs/guides/integrations/outbox.md", "utf8").matchAll(/```sql\n(.*?)```/gs),
].map(([, sql]) => sql);

/** A service's own database, of the kind under test. */
export function newService(options = {}) {
  return process.env.TAILWATER_TEST_STORE === "postgres" ? postgresService(options) : sqliteService(options);
}

export function sqliteService({ journal = "WAL", hasTable = true } = {}) {
  const path = join(newFolder(), "service.db");
  const db = new Database(path);
  onTestFinished(() => void db.close());
  db.pragma(`journal_mode = ${journal}`);
  if (hasTable) db.exec(SQLITE_TABLE);
  const sql = async (text: string, values = []) => {
    const statement = db.prepare(text.replace(/\$\d+/g, "?"));
    return statement.reader ? statement.all(values) : statement.run(values);
  };
  const lock = () => sql("BEGIN IMMEDIATE");
  return { path, db, ...service(["--from", path], sql, lock) };
}

export async function postgresService({ database = newSchema(), hasTable = true } = {}) {
  const { db, dbSchema } = database;
  await runSql(database, `CREATE SCHEMA ${dbSchema}; ${hasTable ? POSTGRES_TABLE : ""}`);
  /** Another of the service's connections. */
  async function session() {
    const client = new pg.Client({ connectionString: db }).on("error", () => {});
    await client.connect();
    onTestFinished(() => client.end());
    await client.query(`SET search_path = ${dbSchema}`);
    const sql = async (text: string, values = []) => (await client.query(text, values)).rows;
    const lock = () => sql("BEGIN; LOCK tailwater_outbox IN SHARE MODE");
    return service(["--from", db, "--table", `${dbSchema}.tailwater_outbox`], sql, lock);
  }
  return { ...(await session()), session };
}

function service(flags: string[], sql, lock) {
  const insert = (row) => {
    const full = { topic: "t", ...row };
    const places = Object.keys(full).map((_, index) => `$${index + 1}`);
    return sql(`INSERT INTO tailwater_outbox (${Object.keys(full)}) VALUES (${places})`, Object.values(full));
  };
  const waiting = async () =>
    Number((await sql("SELECT count(*) AS count FROM tailwater_outbox WHERE failure IS NULL"))[0].count);
  return {
    flags,
    sql,
    insert,
    waiting,
    /** Rows whose payloads are the numbers from `from` up to `to`. */
    insertNumbers: (from: number, to: number) =>
      sql(`WITH RECURSIVE numbers (n) AS (SELECT ${from} UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${to})
        INSERT INTO tailwater_outbox (topic, payload) SELECT 't', CAST(n AS text) FROM numbers ORDER BY numbers.n`),
    /** Lets others read and not write, until COMMIT. */
    lock,
    drained: () => eventually(waiting).toBe(0),
    setAside: () => sql("SELECT topic, payload, failure FROM tailwater_outbox WHERE failure IS NOT NULL ORDER BY id"),
    relay: (url: string, ...more: string[]) =>
      spawnCommand(["relay", "outbox", "--url", url, "--interval", "10ms", ...flags, ...more]),
  };
}

export const numbers = (count: number) => Array.from({ length: count }, (_, n) => String(n));
