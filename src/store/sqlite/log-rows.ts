import type { LogRows, LogState } from "../../rules/tx.js";
import { escapeText, MESSAGE_COLUMNS, toMessageRow } from "../columns.js";
import type { Statements } from "./statements.js";

const INSERT_MESSAGE = `INSERT INTO messages (${MESSAGE_COLUMNS}) VALUES (${MESSAGE_COLUMNS.replace(/\w+/g, "?")})`;

export function logRows(sql: Statements): LogRows {
  return {
    async logState() {
      return sql.row("SELECT head, last_created_at AS lastCreatedAt, last_ack AS lastAck FROM log") as LogState;
    },

    async saveLogState({ head, lastCreatedAt, lastAck }) {
      sql.run("UPDATE log SET head = ?, last_created_at = ?, last_ack = ?", head, lastCreatedAt, lastAck);
    },

    async startRun({ lastId, firstId }) {
      sql.run("UPDATE runs SET last_id = ? WHERE first_id = (SELECT max(first_id) FROM runs)", lastId);
      sql.run("INSERT INTO runs (first_id) VALUES (?)", firstId);
    },

    async insertMessages(messages) {
      const insert = sql.prepare(INSERT_MESSAGE);
      for (const message of messages) insert.run(...toMessageRow(message));
    },

    async saveAck({ messageId, at, by, callDigest }) {
      sql.run(
        "UPDATE messages SET acked_at = ?, acked_by = ?, ack_digest = ? WHERE id = ?",
        at,
        escapeText(by),
        callDigest,
        messageId,
      );
    },

    async ackDigest(messageId) {
      return sql.value("SELECT ack_digest FROM messages WHERE id = ?", messageId);
    },

    async topics(names) {
      return sql.rows(
        `SELECT name, last_message_id AS lastMessageId, message_count AS messageCount, bytes
         FROM topics WHERE name IN (SELECT value FROM json_each(?))`,
        JSON.stringify(names),
      );
    },

    async saveTopics(topics) {
      for (const { name, lastMessageId, messageCount, bytes } of topics) {
        sql.run(
          "REPLACE INTO topics (name, last_message_id, message_count, bytes) VALUES (?, ?, ?, ?)",
          name,
          lastMessageId,
          messageCount,
          bytes,
        );
      }
    },

    async dedupeKeys(digests) {
      if (digests.length === 0) return [];
      return sql.rows(
        `SELECT digest, message_id AS messageId, expires_at AS expiresAt
         FROM dedupe_keys WHERE digest IN (SELECT value FROM json_each(?))`,
        JSON.stringify(digests),
      );
    },

    async saveDedupeKeys(keys) {
      for (const { digest, messageId, expiresAt } of keys) {
        sql.run(
          "REPLACE INTO dedupe_keys (digest, message_id, expires_at) VALUES (?, ?, ?)",
          digest,
          messageId,
          expiresAt,
        );
      }
    },

    async deleteExpiredDedupeKeys(now, limit) {
      return sql.run(
        "DELETE FROM dedupe_keys WHERE digest IN (SELECT digest FROM dedupe_keys WHERE expires_at <= ? LIMIT ?)",
        now,
        limit,
      );
    },
  };
}
