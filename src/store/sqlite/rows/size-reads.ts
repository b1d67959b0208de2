import { statSync } from "node:fs";
import type { SizeReads } from "../../store.js";
import type { Statements } from "../statements.js";

export function sizeReads(sql: Statements, path: string): SizeReads {
  const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return {
    async storageBytes() {
      return sizeOf(path) + sizeOf(`${path}-wal`);
    },

    async consumerCount() {
      return sql.value("SELECT count(*) FROM consumers") as number;
    },

    async lastIdsByTopic(after, limit) {
      return sql.arrays("SELECT name, last_message_id FROM topics WHERE name > ? ORDER BY name LIMIT ?", after, limit);
    },
  };
}
