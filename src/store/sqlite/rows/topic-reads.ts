import type { RangeTotals, TopicReads } from "../../../rules/ports/topic-reads.js";
import type { Statements } from "../statements.js";

const RANGE = "FROM topics WHERE name > @after AND name < @before ORDER BY name LIMIT @limit";
const DOT = "instr(substr(level.name, length(@prefix) + 1), '.')";

export function topicReads(sql: Statements): TopicReads {
  return {
    async topicNames(range) {
      return sql.arrays(`SELECT name, closed_at ${RANGE}`, range);
    },

    async topicTotals(range) {
      return sql.row(
        `SELECT count(*) AS topicCount, total(message_count) AS messageCount, total(bytes) AS bytes, max(name) AS lastName
         FROM (SELECT name, message_count, bytes ${RANGE})`,
        range,
      ) as RangeTotals;
    },

    async topicsOnLevel(prefix, range) {
      // "%" follows "$", "/" follows ".", and no character of a name comes before "!".
      return sql.values(
        `WITH RECURSIVE level(name) AS (
           SELECT min(name) FROM topics WHERE name > @after AND name < @before
           UNION ALL
           SELECT (SELECT min(name) FROM topics WHERE name < @before AND name >= CASE
             WHEN substr(level.name, 1, 1) = '$' THEN '%'
             WHEN ${DOT} > 0 THEN substr(level.name, 1, length(@prefix) + ${DOT} - 1) || '/'
             ELSE level.name || '!' END)
           FROM level WHERE level.name IS NOT NULL LIMIT @limit)
         SELECT name FROM level WHERE name IS NOT NULL ORDER BY name`,
        { prefix, ...range },
      );
    },
  };
}
