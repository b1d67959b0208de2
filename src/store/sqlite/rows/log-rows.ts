import type { LogRows, LogState } from "../../../rules/ports/tx.js";
import { escapeText, MESSAGE_COLUMNS, toMessageRow } from "../../columns/columns.js";
import { LOG } from "../../columns/retention-columns.js";
import { isSameFileId } from "../litestream/replicated-file.js";
import { placeholders, type Statements } from "../statements.js";

const SELECT_LOG = `SELECT ${LOG.selected} FROM log`;
const UPDATE_LOG = `UPDATE log SET (${LOG.names}) = (${placeholders(LOG.names)})`;
/** A statement of several rows saves a third of each row's cost, and little more beyond this many. */
const ROWS_PER_INSERT = 16;
/** Indexed by number of rows. OR FAIL avoids a statement journal, and is safe since a failure rolls everything back. */
const INSERT_MESSAGES = Array.from({ length: ROWS_PER_INSERT + 1 }, (_, count) => {
  const rows = Array<string>(count).fill(`(${placeholders(MESSAGE_COLUMNS)})`);
  return `INSERT OR FAIL INTO messages (${MESSAGE_COLUMNS}) VALUES ${rows.join(", ")}`;
});

/** `fileId` is null unless Litestream replicates the file. */
export function logRows(sql: Statements, fileId: string | null): LogRows {
  return {
    async logState() {
      return sql.row(SELECT_LOG) as LogState;
    },

    async saveLogState(state) {
      sql.run(UPDATE_LOG, ...LOG.valuesOf(state));
    },

    async saveAccessChange() {
      // A file has one broker, which knows of its own changes.
    },

    async startRun({ lastId, firstId }) {
      sql.run("UPDATE runs SET last_id = ? WHERE first_id = (SELECT max(first_id) FROM runs)", lastId);
      sql.run("INSERT INTO runs (first_id) VALUES (?)", firstId);
      sql.run("UPDATE log SET open_file = ?", fileId);
    },

    async isRestoredCopy() {
      const openFile = sql.value<string>("SELECT open_file FROM log");
      if (openFile !== undefined && fileId !== null && !isSameFileId(openFile, fileId)) return true;
      // See `setCopyMark`.
      return sql.value("SELECT last_id IS NOT NULL FROM runs ORDER BY first_id DESC LIMIT 1") === 1;
    },

    async endOfRunBefore(firstId) {
      return sql.value("SELECT last_id FROM runs WHERE first_id < ? ORDER BY first_id DESC LIMIT 1", firstId);
    },

    async insertMessages(messages) {
      for (let from = 0; from < messages.length; from += ROWS_PER_INSERT) {
        const rows = messages.slice(from, from + ROWS_PER_INSERT).map(toMessageRow);
        sql.prepare(INSERT_MESSAGES[rows.length] as string).run(...([] as unknown[]).concat(...rows));
      }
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
