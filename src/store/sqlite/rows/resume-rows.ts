import type { ResumeRows } from "../../../rules/ports/tx.js";
import { fromResumeValues, RESUME_COLUMNS, type ResumeValues, toResumeValues } from "../../columns/columns.js";
import { placeholders, type Statements } from "../statements.js";

const SAVE_RESUME_ROW = `INSERT INTO bookmarks (${RESUME_COLUMNS}) VALUES (${placeholders(RESUME_COLUMNS)})
  ON CONFLICT DO UPDATE
  SET position = max(position, excluded.position), told = max(told, excluded.told), expires_at = excluded.expires_at`;

export function resumeRows(sql: Statements): ResumeRows {
  return {
    async resumeRecords(keys) {
      const query = `SELECT ${RESUME_COLUMNS} FROM bookmarks WHERE key IN (SELECT value FROM json_each(?))`;
      return sql.arrays<ResumeValues>(query, JSON.stringify(keys)).map(fromResumeValues);
    },

    async saveResumeRecords(resumeRecords) {
      for (const resumeRecord of resumeRecords) sql.run(SAVE_RESUME_ROW, ...toResumeValues(resumeRecord));
    },

    async countResumeRecordsOf(user, now) {
      return sql.value("SELECT count(*) FROM bookmarks WHERE user_name = ? AND expires_at > ?", user, now) as number;
    },

    async deleteResumeRecords(keys) {
      sql.run("DELETE FROM bookmarks WHERE key IN (SELECT value FROM json_each(?))", JSON.stringify(keys));
    },

    async deleteExpiredResumeRecords(now, limit) {
      const query = "DELETE FROM bookmarks WHERE key IN (SELECT key FROM bookmarks WHERE expires_at <= ? LIMIT ?)";
      return sql.run(query, now, limit);
    },

    async deleteSurplusResumeRecords(keep, limit) {
      const crowded = sql.rows<{ user: string | null; surplus: number }>(
        "SELECT user_name AS user, count(*) - ? AS surplus FROM bookmarks GROUP BY user_name HAVING surplus > 0",
        keep,
      );
      let deleted = 0;
      for (const { user, surplus } of crowded) {
        deleted += sql.run(
          "DELETE FROM bookmarks WHERE key IN (SELECT key FROM bookmarks WHERE user_name IS ? ORDER BY expires_at LIMIT ?)",
          user,
          Math.min(surplus, limit - deleted),
        );
      }
      return deleted;
    },
  };
}
