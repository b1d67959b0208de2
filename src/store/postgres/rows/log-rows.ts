import type { Message } from "../../../model/message.js";
import type { LogRows, LogState } from "../../../rules/ports/tx.js";
import { escapeText, MESSAGE_COLUMNS, toMessageRow } from "../../columns/columns.js";
import { LOG } from "../../columns/retention-columns.js";
import type { LogCommit } from "../../store.js";
import { ANY_TEXT, prepared } from "../connection/prepared.js";
import type { Sql } from "../connection/transaction.js";
import { deleteExpired, insertRows, replaceRows } from "./bulk.js";
import { mayLackCommits, NEEDS_NEW_RUN, RUN_START, saveIncarnation } from "./incarnation.js";

/** No id may be taken until a new run has been opened. */
export class RunIsStale extends Error {}

export interface LogAccess {
  isLocked: boolean;
  /** For the command that opens a run. */
  allowsStaleRun: boolean;
  /** See `mayLackCommits`. */
  cleanlyStopped: string | undefined;
}

export const UPDATE_LOG = prepared(
  `UPDATE log SET (${LOG.names}) = (${LOG.names.split(", ").map((_, index) => `$${index + 1}`)}) WHERE only_row = 1`,
);
const SELECT_LOG = `SELECT ${LOG.selected}, ${NEEDS_NEW_RUN} AS "isStale" FROM log WHERE only_row = 1`;
const LOCK_LOG = prepared(`${SELECT_LOG} FOR UPDATE`);
const SELECT_DEDUPE_KEYS = prepared(
  `SELECT digest, message_id AS "messageId", expires_at AS "expiresAt" FROM dedupe_keys WHERE digest = ${ANY_TEXT}`,
);
/** A broker that falls further behind checks everyone again. */
const ACCESS_CHANGES_KEPT = 10_000;
const DEDUPE_COLUMNS = "digest, message_id, expires_at";

/**
 * The log's lock is its one row, held to the commit, so ids become visible in the order taken. A sequence would let
 * 8 commit before 7, and a reader who had seen 8 would never get 7.
 */
export function logRows(sql: Sql, access: LogAccess): LogRows & { finish(): LogCommit | undefined } {
  const load = async (): Promise<LogState> => {
    const [row] = await sql.rows<LogState & { isStale: boolean }>(access.isLocked ? LOCK_LOG : SELECT_LOG);
    const { isStale, ...state } = row as LogState & { isStale: boolean };
    if (isStale && access.isLocked && !access.allowsStaleRun) throw new RunIsStale();
    return state;
  };
  // The lock is taken at once, ahead of whatever the first command reads.
  let state = access.isLocked ? load() : undefined;
  state?.catch(() => undefined);
  let unsaved: LogState | undefined;
  let inserted: Message[] = [];

  return {
    logState() {
      state ??= load();
      return state;
    },

    async saveLogState(changed) {
      unsaved = changed;
      state = Promise.resolve(changed);
    },

    finish() {
      if (unsaved === undefined) return undefined;
      sql.send(UPDATE_LOG, ...LOG.valuesOf(unsaved));
      return { state: unsaved, messages: inserted };
    },

    async saveAccessChange(number, change) {
      // A copy into this schema can set the count back, so the number may be taken.
      const columns = "change_number, change";
      const row = [number, JSON.stringify(change)];
      replaceRows(sql, "access_changes", "change_number", columns, [row]);
      sql.send("DELETE FROM access_changes WHERE change_number <= $1", number - ACCESS_CHANGES_KEPT);
    },

    async startRun({ lastId, firstId }) {
      sql.send(`UPDATE runs SET last_id = $1 WHERE first_id = ${RUN_START}`, lastId);
      sql.send("INSERT INTO runs (first_id) VALUES ($1)", firstId);
      saveIncarnation(sql);
    },

    async isRestoredCopy() {
      const signs = await Promise.all([
        mayLackCommits(sql, access.cleanlyStopped),
        // A last run that has an end comes from copying a SQLite backup.
        sql.value("SELECT last_id IS NOT NULL FROM runs ORDER BY first_id DESC LIMIT 1"),
      ]);
      return signs.includes(true);
    },

    endOfRunBefore(firstId) {
      return sql.value("SELECT last_id FROM runs WHERE first_id < $1 ORDER BY first_id DESC LIMIT 1", firstId);
    },

    async insertMessages(messages) {
      inserted = inserted.concat(messages);
      insertRows(sql, "messages", MESSAGE_COLUMNS, messages.map(toMessageRow));
    },

    async saveAck({ messageId, at, by, callDigest, number }) {
      const update = "UPDATE messages SET acked_at = $2, acked_by = $3, ack_digest = $4, ack_number = $5 WHERE id = $1";
      sql.send(update, messageId, at, escapeText(by), callDigest, number);
    },

    ackDigest(messageId) {
      return sql.value("SELECT ack_digest FROM messages WHERE id = $1", messageId);
    },

    async dedupeKeys(digests) {
      if (digests.length === 0) return [];
      return sql.rows(SELECT_DEDUPE_KEYS, digests);
    },

    async saveDedupeKeys(keys) {
      const rows = keys.map(({ digest, messageId, expiresAt }) => [digest, messageId, expiresAt]);
      replaceRows(sql, "dedupe_keys", "digest", DEDUPE_COLUMNS, rows);
    },

    deleteExpiredDedupeKeys(now, limit) {
      return deleteExpired(sql, "dedupe_keys", "digest", now, limit);
    },
  };
}
