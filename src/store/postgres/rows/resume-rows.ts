import type { ResumeRows } from "../../../rules/ports/resume-rows.js";
import {
  EVICTION_COLUMNS,
  type EvictionValues,
  fromEvictionValues,
  fromResumeValues,
  RESUME_COLUMNS,
  type ResumeValues,
  toEvictionValues,
  toResumeValues,
  userKey,
} from "../../columns/resume-columns.js";
import type { Sql } from "../connection/transaction.js";
import { insertRows } from "./bulk.js";

/** A row that was inserted, and not updated, has no `xmax`. */
const SAVE_RECORDS = `WITH saved AS (
    INSERT INTO bookmarks (${RESUME_COLUMNS})
    SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[])
    ON CONFLICT (key) DO UPDATE
    SET position = greatest(bookmarks.position, excluded.position), told = greatest(bookmarks.told, excluded.told),
      expires_at = excluded.expires_at
    RETURNING user_name, xmax = 0 AS is_new)
  SELECT user_name FROM saved WHERE is_new`;

/**
 * Brokers write these rows side by side, each in one order, so that two do not each wait for a row that the other has.
 * All of a user's subscriptions share one counter, so `finish` changes the counters last, and has them only to commit.
 */
export function resumeRows(sql: Sql): ResumeRows & { finish(): void } {
  const countChanges = new Map<string, number>();
  const changeCount = (user: string | null, change: number): void => {
    countChanges.set(userKey(user), (countChanges.get(userKey(user)) ?? 0) + change);
  };
  /** Deletes the records whose keys the array has. */
  const take = async (keys: string, ...values: unknown[]): Promise<ResumeValues[]> => {
    const query = `DELETE FROM bookmarks WHERE key = ANY(${keys}) RETURNING ${RESUME_COLUMNS}`;
    const rows = await sql.arrays<ResumeValues>(query, ...values);
    for (const [, user] of rows) changeCount(user, -1);
    return rows;
  };

  return {
    async resumeRecords(keys) {
      const query = `SELECT ${RESUME_COLUMNS} FROM bookmarks WHERE key = ANY($1)`;
      return (await sql.arrays<ResumeValues>(query, keys)).map(fromResumeValues);
    },

    async saveResumeRecords(resumeRecords) {
      const rows = sortedBy(resumeRecords, ({ key }) => key).map(toResumeValues);
      const columns = rows[0]?.map((_, column) => rows.map((row) => row[column]));
      if (columns === undefined) return;
      for (const user of await sql.column<string | null>(SAVE_RECORDS, ...columns)) changeCount(user, 1);
    },

    async countResumeRecordsOf(user) {
      const query = "SELECT bookmark_count FROM bookmark_counts WHERE user_name = $1";
      return ((await sql.value<number>(query, userKey(user))) ?? 0) + (countChanges.get(userKey(user)) ?? 0);
    },

    async deleteResumeRecords(keys) {
      await take("$1", keys);
    },

    // Here and below, rows that another broker is renewing are passed over.
    async deleteExpiredResumeRecords(now, limit) {
      const keys =
        "ARRAY(SELECT key FROM bookmarks WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED)";
      return (await take(keys, now, limit)).length;
    },

    // The user is tested as a range, so that only `bookmarks_by_user` gives the order. The expiry is tested afterwards,
    // since a scan of a range would not stop at it.
    async takeResumeRecordsOf(user, expiringBy, limit) {
      const keys = `ARRAY(SELECT key FROM (
          SELECT key, expires_at FROM bookmarks WHERE coalesce(user_name, '') >= $1 AND coalesce(user_name, '') <= $1
          ORDER BY coalesce(user_name, ''), expires_at LIMIT $3 FOR UPDATE SKIP LOCKED) AS oldest
        WHERE expires_at <= $2)`;
      return (await take(keys, userKey(user), expiringBy, limit)).map(fromResumeValues);
    },

    async evictions(buckets) {
      const rows = await sql.arrays<EvictionValues>(
        `SELECT found.* FROM unnest($1::text[], $2::text[]) AS wanted(name, text), LATERAL (
           SELECT ${EVICTION_COLUMNS} FROM evicted_bookmarks WHERE user_name = wanted.name AND bucket = wanted.text OFFSET 0) AS found`,
        buckets.map(({ user }) => userKey(user)),
        buckets.map(({ bucket }) => bucket),
      );
      return rows.map(fromEvictionValues);
    },

    async addEvictions(evictions, fullLength) {
      const rows = sortedBy(evictions, ({ bucket, expiresAt }) => bucket + expiresAt).map(toEvictionValues);
      const merge = `ON CONFLICT (user_name, bucket, expires_at) DO UPDATE
        SET position = least(evicted_bookmarks.position, excluded.position), fingerprints = evicted_bookmarks.fingerprints
          || CASE WHEN length(evicted_bookmarks.fingerprints) < ${fullLength} THEN excluded.fingerprints ELSE '' END`;
      insertRows(sql, "evicted_bookmarks", EVICTION_COLUMNS, rows, merge);
    },

    deleteExpiredEvictions(now, limit) {
      return sql.count(
        `DELETE FROM evicted_bookmarks WHERE ctid = ANY(ARRAY(
           SELECT ctid FROM evicted_bookmarks WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2 FOR UPDATE SKIP LOCKED))`,
        now,
        limit,
      );
    },

    finish() {
      const changes = sortedBy([...countChanges], ([user]) => user).filter(([, change]) => change !== 0);
      const add = `ON CONFLICT (user_name) DO UPDATE
        SET bookmark_count = bookmark_counts.bookmark_count + excluded.bookmark_count`;
      insertRows(sql, "bookmark_counts", "user_name, bookmark_count", changes, add);
      const lowered = changes.filter(([, change]) => change < 0).map(([user]) => user);
      if (lowered.length > 0)
        sql.send("DELETE FROM bookmark_counts WHERE user_name = ANY($1) AND bookmark_count = 0", lowered);
    },
  };
}

function sortedBy<Row>(rows: readonly Row[], keyOf: (row: Row) => string): Row[] {
  return rows.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}
