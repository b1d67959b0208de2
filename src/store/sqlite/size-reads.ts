import { statSync } from "node:fs";
import type { SizeReads, TopicTotals } from "../store.js";
import type { Statements } from "./statements.js";

const NEXT_TOPICS = "FROM topics WHERE name > ? ORDER BY name LIMIT ?";

export function sizeReads(sql: Statements, path: string): SizeReads {
  const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  return {
    async storageBytes() {
      return sizeOf(path) + sizeOf(`${path}-wal`);
    },

    async consumerCount() {
      return sql.value("SELECT count(*) FROM consumers") as number;
    },

    async topicTotals(after, limit) {
      const query = `SELECT count(*) AS topics, total(message_count) AS messages, max(name) AS lastName
        FROM (SELECT name, message_count ${NEXT_TOPICS})`;
      return sql.row(query, after, limit) as TopicTotals;
    },

    async topicEnds(after, limit) {
      return sql.arrays(`SELECT name, last_message_id ${NEXT_TOPICS}`, after, limit);
    },
  };
}
