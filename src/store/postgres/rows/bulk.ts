import { prepared } from "../connection/prepared.js";
import type { Sql } from "../connection/transaction.js";

/** The columns that are not text. Every number is a bigint. */
const NUMBER_COLUMNS =
  /^(id|.*_id|.*_at|.*_ms|bytes|.*_count|.*_number|.*_through|position|told|pin|attempts|lease|removal|closes_topic|is_.*)$/;
/** Keeps one statement far below what Postgres and V8 can take. */
const MAX_CHARACTERS = 8 * 1024 * 1024;

/** Inserts rows with one array for each column, so that a statement's cost is spread over all of them. */
export function insertRows(
  sql: Sql,
  table: string,
  columns: string,
  rows: readonly unknown[][],
  onConflict = "",
): void {
  if (rows.length === 0) return;
  const types = columns.split(", ").map((column) => (NUMBER_COLUMNS.test(column) ? "bigint" : "text"));
  const arrays = types.map((type, index) => `$${index + 1}::${type}[]`).join(", ");
  const statement = prepared(`INSERT INTO ${table} (${columns}) SELECT * FROM unnest(${arrays}) ${onConflict}`);
  for (const chunk of chunksOf(rows)) {
    sql.send(statement, ...types.map((type, index) => (type === "text" ? textArray : numberArray)(chunk, index)));
  }
}

function numberArray(rows: readonly unknown[][], column: number): string {
  return `{${rows.map((row) => row[column] ?? "NULL").join()}}`;
}

const TEXT_OID = 25;
const NULL_LENGTH = -1;

/** In Postgres's binary form, which spares both sides the escaping of every quote in every payload. */
function textArray(rows: readonly unknown[][], column: number): Buffer {
  const texts = rows.map((row) => row[column] as string | null);
  // One dimension, which may hold nulls, of this type and length, counted from 1.
  const header = [1, 1, TEXT_OID, texts.length, 1];
  const size = texts.reduce((sum, text) => sum + 4 + Buffer.byteLength(text ?? ""), 4 * header.length);
  const buffer = Buffer.allocUnsafe(size);
  let offset = header.reduce((at, field) => buffer.writeInt32BE(field, at), 0);
  for (const text of texts) {
    const length = text === null ? 0 : buffer.write(text, offset + 4);
    offset = buffer.writeInt32BE(text === null ? NULL_LENGTH : length, offset) + length;
  }
  return buffer;
}

/** Like `insertRows`, in place of any rows that have the same `key`. */
export function replaceRows(sql: Sql, table: string, key: string, columns: string, rows: readonly unknown[][]): void {
  if (rows.length === 0) return;
  const others = columns.split(", ").filter((column) => !key.split(", ").includes(column));
  const changes = others.map((column) => `${column} = excluded.${column}`).join(", ");
  insertRows(sql, table, columns, rows, `ON CONFLICT (${key}) DO UPDATE SET ${changes}`);
}

/** Deletes up to `limit` rows, those that expired first, and gives their number. */
export function deleteExpired(sql: Sql, table: string, key: string, now: number, limit: number): Promise<number> {
  const expired = `SELECT ${key} FROM ${table} WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`;
  return sql.count(`DELETE FROM ${table} WHERE ${key} = ANY(ARRAY(${expired}))`, now, limit);
}

export function* chunksOf(rows: Iterable<unknown[]>): Generator<unknown[][]> {
  let chunk: unknown[][] = [];
  let characters = 0;
  for (const row of rows) {
    chunk.push(row);
    for (const value of row) characters += typeof value === "string" ? value.length + 3 : 17;
    if (characters < MAX_CHARACTERS) continue;
    yield chunk;
    chunk = [];
    characters = 0;
  }
  if (chunk.length > 0) yield chunk;
}
