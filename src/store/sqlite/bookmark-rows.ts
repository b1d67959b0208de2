import type { BookmarkRows } from "../../rules/tx.js";
import type { Statements } from "./statements.js";

export function bookmarkRows(sql: Statements): BookmarkRows {
  return {
    async bookmarks(keys) {
      return sql.rows(
        `SELECT key, user_name AS user, position, expires_at AS expiresAt
         FROM bookmarks WHERE key IN (SELECT value FROM json_each(?))`,
        JSON.stringify(keys),
      );
    },

    async saveBookmarks(bookmarks) {
      for (const { key, user, position, expiresAt } of bookmarks) {
        sql.run(
          `INSERT INTO bookmarks (key, user_name, position, expires_at) VALUES (?, ?, ?, ?)
           ON CONFLICT DO UPDATE
           SET position = max(position, excluded.position), expires_at = excluded.expires_at`,
          key,
          user,
          position,
          expiresAt,
        );
      }
    },

    async deleteBookmarks(keys) {
      sql.run("DELETE FROM bookmarks WHERE key IN (SELECT value FROM json_each(?))", JSON.stringify(keys));
    },

    async deleteExpiredBookmarks(now, limit) {
      return sql.run(
        "DELETE FROM bookmarks WHERE key IN (SELECT key FROM bookmarks WHERE expires_at <= ? LIMIT ?)",
        now,
        limit,
      );
    },

    async deleteSurplusBookmarks(keep, limit) {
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
