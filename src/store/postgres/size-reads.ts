import type { SizeReads, TopicTotals } from "../store.js";
import type { Queries } from "./log-reads.js";

const NEXT_TOPICS = "FROM topics WHERE name > $1 ORDER BY name LIMIT $2";

export function sizeReads(sql: Queries): SizeReads {
  return {
    async storageBytes() {
      const query = `SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
        WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`;
      return (await sql.value<number>(query)) ?? 0;
    },

    async consumerCount() {
      return (await sql.value("SELECT count(*) FROM consumers")) as number;
    },

    async topicTotals(after, limit) {
      const query = `SELECT count(*) AS topics, coalesce(sum(message_count), 0)::bigint AS messages, max(name) AS "lastName"
        FROM (SELECT name, message_count ${NEXT_TOPICS}) AS page`;
      return (await sql.rows<TopicTotals>(query, after, limit))[0] as TopicTotals;
    },

    topicEnds(after, limit) {
      return sql.arrays(`SELECT name, last_message_id ${NEXT_TOPICS}`, after, limit);
    },
  };
}
