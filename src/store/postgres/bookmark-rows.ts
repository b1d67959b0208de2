import type { BookmarkRows } from "../../rules/tx.js";
import { insertRows } from "./bulk.js";
import type { Sql } from "./session.js";

export function bookmarkRows(sql: Sql): BookmarkRows {
  return {
    bookmarks(keys) {
      return sql.rows(
        'SELECT key, user_name AS "user", position, expires_at AS "expiresAt" FROM bookmarks WHERE key = ANY($1)',
        keys,
      );
    },

    async saveBookmarks(bookmarks) {
      // In one order on every broker, so that two saves do not each wait for a row that the other has.
      const sorted = bookmarks.toSorted((a, b) => (a.key < b.key ? -1 : 1));
      insertRows(
        sql,
        "bookmarks",
        "key, user_name, position, expires_at",
        sorted.map(({ key, user, position, expiresAt }) => [key, user, position, expiresAt]),
        `ON CONFLICT (key) DO UPDATE
         SET position = greatest(bookmarks.position, excluded.position), expires_at = excluded.expires_at`,
      );
    },

    async deleteBookmarks(keys) {
      sql.send("DELETE FROM bookmarks WHERE key = ANY($1)", keys);
    },

    // Rows that another broker is renewing are passed over.
    deleteExpiredBookmarks(now, limit) {
      return sql.count(
        `DELETE FROM bookmarks WHERE key = ANY(ARRAY(
           SELECT key FROM bookmarks WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
        now,
        limit,
      );
    },

    // One statement, so that two brokers which sweep at once choose the same rows and not twice as many.
    deleteSurplusBookmarks(keep, limit) {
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
