import type { SizeReads } from "../../store.js";
import type { Queries } from "./log-reads.js";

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

    lastIdsByTopic(after, limit) {
      const query = "SELECT name, last_message_id FROM topics WHERE name > $1 ORDER BY name LIMIT $2";
      return sql.arrays(query, after, limit);
    },
  };
}
