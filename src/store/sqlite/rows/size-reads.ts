import type { LogTotals } from "../../../rules/ports/tx.js";
import { LOG_TOTALS } from "../../columns/retention-columns.js";
import type { SizeReads } from "../../store.js";
import { sizeOf } from "../disk.js";
import type { Statements } from "../statements.js";

export function sizeReads(sql: Statements, path: string): SizeReads {
  return {
    async storageBytes() {
      return sizeOf(path) + sizeOf(`${path}-wal`);
    },

    async consumerCount() {
      return sql.value("SELECT count(*) FROM consumers") as number;
    },

    async logTotals() {
      return sql.row(`SELECT ${LOG_TOTALS.selected} FROM log`) as LogTotals;
    },

    async idBehind(through, count) {
      return sql.value("SELECT id FROM messages WHERE id <= ? ORDER BY id DESC LIMIT 1 OFFSET ?", through, count);
    },

    async lastIdsByTopic(after, limit) {
      return sql.arrays("SELECT name, last_message_id FROM topics WHERE name > ? ORDER BY name LIMIT ?", after, limit);
    },
  };
}
