import type { ResumeRows } from "../../../rules/ports/tx.js";
import { fromResumeValues, RESUME_COLUMNS, type ResumeValues, toResumeValues } from "../../columns/columns.js";
import type { Sql } from "../connection/transaction.js";
import { insertRows } from "./bulk.js";

export function resumeRows(sql: Sql): ResumeRows {
  return {
    async resumeRecords(keys) {
      const query = `SELECT ${RESUME_COLUMNS} FROM bookmarks WHERE key = ANY($1)`;
      return (await sql.arrays<ResumeValues>(query, keys)).map(fromResumeValues);
    },

    async saveResumeRecords(resumeRecords) {
      // In one order on every broker, so that two saves do not each wait for a row that the other has.
      const sorted = resumeRecords.toSorted((a, b) => (a.key < b.key ? -1 : 1));
      insertRows(
        sql,
        "bookmarks",
        RESUME_COLUMNS,
        sorted.map(toResumeValues),
        `ON CONFLICT (key) DO UPDATE
         SET position = greatest(bookmarks.position, excluded.position), told = greatest(bookmarks.told, excluded.told),
             expires_at = excluded.expires_at`,
      );
    },

    async countResumeRecordsOf(user, now) {
      const query = "SELECT count(*) FROM bookmarks WHERE user_name = $1 AND expires_at > $2";
      return (await sql.value<number>(query, user, now)) as number;
    },

    async deleteResumeRecords(keys) {
      sql.send("DELETE FROM bookmarks WHERE key = ANY($1)", keys);
    },

    // Rows that another broker is renewing are passed over.
    deleteExpiredResumeRecords(now, limit) {
      return sql.count(
        `DELETE FROM bookmarks WHERE key = ANY(ARRAY(
           SELECT key FROM bookmarks WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
        now,
        limit,
      );
    },

    // One statement, so that two brokers cleaning up at once choose the same rows and not twice as many.
    deleteSurplusResumeRecords(keep, limit) {
      return sql.count(
        `DELETE FROM bookmarks WHERE key = ANY(ARRAY(
           SELECT key FROM (SELECT user_name, count(*) - $1 AS surplus FROM bookmarks GROUP BY user_name HAVING count(*) > $1) AS crowded,
           LATERAL (
             SELECT key FROM bookmarks WHERE user_name IS NOT DISTINCT FROM crowded.user_name
             ORDER BY expires_at LIMIT crowded.surplus) AS oldest
           LIMIT $2))`,
        keep,
        limit,
      );
    },
  };
}
