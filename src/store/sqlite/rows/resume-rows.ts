import type { BookmarkRows } from "../../../rules/ports/tx.js";
import { BOOKMARK_COLUMNS, type BookmarkValues, fromBookmarkValues, toBookmarkValues } from "../../columns/columns.js";
import { placeholders, type Statements } from "../statements.js";

const SAVE_BOOKMARK = `INSERT INTO bookmarks (${BOOKMARK_COLUMNS}) VALUES (${placeholders(BOOKMARK_COLUMNS)})
  ON CONFLICT DO UPDATE
  SET position = max(position, excluded.position), told = max(told, excluded.told), expires_at = excluded.expires_at`;

export function bookmarkRows(sql: Statements): BookmarkRows {
  return {
    async bookmarks(keys) {
      const query = `SELECT ${BOOKMARK_COLUMNS} FROM bookmarks WHERE key IN (SELECT value FROM json_each(?))`;
      return sql.arrays<BookmarkValues>(query, JSON.stringify(keys)).map(fromBookmarkValues);
    },

    async saveBookmarks(bookmarks) {
      for (const bookmark of bookmarks) sql.run(SAVE_BOOKMARK, ...toBookmarkValues(bookmark));
    },

    async countBookmarksOf(user, now) {
      return sql.value("SELECT count(*) FROM bookmarks WHERE user_name = ? AND expires_at > ?", user, now) as number;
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
