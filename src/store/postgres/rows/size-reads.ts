import type { LogTotals } from "../../../rules/ports/tx.js";
import { LOG_TOTALS } from "../../columns/retention-columns.js";
import type { SizeReads } from "../../store.js";
import type { Queries } from "../connection/transaction.js";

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

    async logTotals() {
      const query = `SELECT ${LOG_TOTALS.selected} FROM log WHERE only_row = 1`;
      return (await sql.rows<LogTotals>(query))[0] as LogTotals;
    },

    idBehind(through, count) {
      return sql.value("SELECT id FROM messages WHERE id <= $1 ORDER BY id DESC LIMIT 1 OFFSET $2", through, count);
    },

    lastIdsByTopic(after, limit) {
      const query = "SELECT name, last_message_id FROM topics WHERE name > $1 ORDER BY name LIMIT $2";
      return sql.arrays(query, after, limit);
    },
  };
}
