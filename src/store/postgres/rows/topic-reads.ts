import type { RangeTotals, TopicReads } from "../../../rules/ports/topic-reads.js";
import type { Queries } from "../connection/transaction.js";

/** The upper bound is tested afterwards: with it, a table without statistics may be read whole and sorted. */
const rangeOf = (columns: string): string =>
  `(SELECT ${columns} FROM topics WHERE name > $1 ORDER BY name LIMIT $3) AS stretch WHERE name < $2`;

export function topicReads(sql: Queries): TopicReads {
  return {
    topicNames({ after, before, limit }) {
      return sql.arrays(`SELECT * FROM ${rangeOf("name, closed_at")} ORDER BY name`, after, before, limit);
    },

    async topicTotals({ after, before, limit }) {
      const [totals] = await sql.rows<RangeTotals>(
        `SELECT count(*) AS "topicCount", coalesce(sum(message_count), 0)::bigint AS "messageCount",
           coalesce(sum(bytes), 0)::bigint AS bytes, max(name) AS "lastName"
         FROM ${rangeOf("name, message_count, bytes")}`,
        after,
        before,
        limit,
      );
      return totals as RangeTotals;
    },

    topicsOnLevel(prefix, { after, before, limit }) {
      // "%" follows "$", "/" follows ".", and no character of a name comes before "!".
      return sql.column<string>(
        `WITH RECURSIVE level(name, nth) AS (
           (SELECT name, 1 FROM topics WHERE name > $1 ORDER BY name LIMIT 1)
           UNION ALL
           SELECT (SELECT name FROM topics WHERE name >= CASE
             WHEN left(level.name, 1) = '$' THEN '%'
             WHEN strpos(rest, '.') > 0 THEN $4 || split_part(rest, '.', 1) || '/'
             ELSE level.name || '!' END ORDER BY name LIMIT 1), nth + 1
           FROM level, substr(level.name, length($4) + 1) AS rest WHERE level.name < $2 AND nth < $3)
         SELECT name FROM level WHERE name < $2 ORDER BY name`,
        after,
        before,
        limit,
        prefix,
      );
    },
  };
}
