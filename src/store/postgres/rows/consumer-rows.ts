import { shapeOf } from "../../../model/consumers/pattern-shape.js";
import { idsOf } from "../../../rules/consumers/leasing/compact-leases.js";
import type { ConsumerRow, ConsumerRows } from "../../../rules/ports/consumer-rows.js";
import {
  fromConsumerRecord,
  HOLD_COLUMNS,
  SELECT_HOLDS,
  toConsumerRecord,
  toHoldRow,
} from "../../columns/consumer-columns.js";
import type { Hint } from "../../store.js";
import type { Sql } from "../connection/transaction.js";
import { insertRows, replaceRows } from "./bulk.js";
import { consumerReads, selectHolds } from "./consumer-reads.js";

const DELETE_PATTERNS = "DELETE FROM consumer_patterns WHERE consumer = $1";

/**
 * For a transaction that holds the lock of the consumer `locked`, if any. That consumer's row is read once and written
 * once, by `finish`, however many commands run.
 */
export function consumerRows(sql: Sql, locked: string | undefined): ConsumerRows & { finish(): Hint | undefined } {
  const reads = consumerReads(sql);
  // Advisory, since a consumer that is being created has no row to lock.
  if (locked !== undefined)
    sql.send("SELECT pg_advisory_xact_lock(hashtextextended($1, 'consumers'::regclass::oid::bigint))", locked);
  let loaded: Promise<ConsumerRow | undefined> | undefined;
  let found: ConsumerRow | undefined;
  /** Null once deleted. */
  let unsaved: ConsumerRow | null | undefined;
  let hasChangedHolds = false;
  let endedLeases: number[] | null = [];

  const changeHolds = (ended: readonly number[] | null): void => {
    hasChangedHolds = true;
    endedLeases = ended === null ? null : (endedLeases?.concat(ended) ?? null);
  };

  return {
    ...reads,

    async consumer(name) {
      if (name !== locked) return reads.consumer(name);
      loaded ??= reads.consumer(name);
      found = await loaded;
      // A copy, since a command changes it before deciding whether to save it.
      const current = unsaved === undefined ? found : unsaved;
      return current ? fromConsumerRecord(toConsumerRecord(current).record) : undefined;
    },

    async saveConsumer(consumer) {
      if (consumer.name !== locked) throw new Error("A consumer was written without its lock.");
      unsaved = consumer;
    },

    async saveConsumerPatterns(name, patterns) {
      sql.send(DELETE_PATTERNS, name);
      const rows = patterns.map((pattern) => [pattern, name, shapeOf(pattern)]);
      insertRows(sql, "consumer_patterns", "pattern, consumer, shape", rows);
    },

    async excludeCleanup() {
      // It cannot deadlock, since no holder of the log's lock waits for a consumer's.
      sql.send("SELECT 1 FROM log WHERE only_row = 1 FOR SHARE");
    },

    async countConsumersOf(user) {
      // Each consumer has its own lock, so without this one, concurrent creations could exceed the user's limit.
      sql.send("SELECT pg_advisory_xact_lock(hashtextextended($1, 'consumers_by_user'::regclass::oid::bigint))", user);
      return (await sql.value<number>("SELECT count(*) FROM consumers WHERE user_name = $1", user)) as number;
    },

    async deleteConsumer(name) {
      sql.send("DELETE FROM holds WHERE consumer = $1", name);
      sql.send(DELETE_PATTERNS, name);
      changeHolds(null);
      unsaved = null;
    },

    finish() {
      if (locked === undefined || unsaved === undefined) return undefined;
      if (unsaved !== null && leasesIn(unsaved) !== leasesIn(found)) changeHolds(leftCompactLeases(found, unsaved));
      const affectsWorkers = hasChangedHolds || newsIn(unsaved) !== newsIn(found);
      if (unsaved === null) {
        sql.send("DELETE FROM consumers WHERE name = $1", locked);
      } else {
        const { record, idleAt } = toConsumerRecord(unsaved);
        sql.send(
          `INSERT INTO consumers (name, idle_at, record, user_name, revision)
           VALUES ($1, $2, $3, $4, txid_current())
           ON CONFLICT (name) DO UPDATE SET idle_at = $2, record = $3 ${affectsWorkers ? ", revision = excluded.revision" : ""}`,
          locked,
          idleAt,
          record,
          unsaved.settings.user,
        );
      }
      return affectsWorkers ? { kind: "consumer", name: locked, endedLeases } : undefined;
    },

    // As in `holdsIn`, these two test the state as a range.
    unsuspectedHolds(consumer, limit) {
      const query = `${SELECT_HOLDS} WHERE consumer = $1 AND state >= 'ready' AND state <= 'ready' AND suspicion IS NULL
        ORDER BY state, message_id LIMIT $2`;
      return selectHolds(sql, query, consumer, limit);
    },

    workersWithLeases(consumer, leasedCount) {
      return sql.rows(
        `SELECT worker_connection AS "connectionId", count(suspicion) > 0 AS "hasSuspect" FROM (
           SELECT worker_connection, suspicion FROM holds WHERE consumer = $1 AND state >= 'leased' AND state <= 'leased'
           ORDER BY state, message_id LIMIT $2) AS leased
         GROUP BY worker_connection`,
        consumer,
        leasedCount,
      );
    },

    dueHolds(consumer, now, limit) {
      const query = `${SELECT_HOLDS} WHERE consumer = $1 AND due_at <= $2 ORDER BY due_at LIMIT $3`;
      return selectHolds(sql, query, consumer, now, limit);
    },

    firstDueAt(consumer) {
      const query = "SELECT due_at FROM holds WHERE consumer = $1 AND due_at IS NOT NULL ORDER BY due_at LIMIT 1";
      return sql.value(query, consumer);
    },

    async addHoldChecks(consumer, messageIds, which) {
      sql.send(
        `INSERT INTO hold_checks (consumer, message_id, removal) SELECT $1, wanted.id, 0 FROM unnest($2::bigint[]) AS wanted(id)
         ${which === "gone" ? "WHERE (SELECT id FROM messages WHERE id = wanted.id) IS NULL" : ""} ON CONFLICT DO NOTHING`,
        consumer,
        messageIds,
      );
    },

    takeHoldChecks(consumer, limit) {
      return sql.rows(
        `DELETE FROM hold_checks WHERE ctid = ANY(ARRAY(
           SELECT ctid FROM hold_checks WHERE consumer = $1 ORDER BY message_id LIMIT $2))
         RETURNING message_id AS "messageId", removal`,
        consumer,
        limit,
      );
    },

    async saveHolds(consumer, holds) {
      if (holds.length === 0) return;
      const columns = `consumer, ${HOLD_COLUMNS}`;
      const rows = holds.map((hold) => [consumer, ...toHoldRow(hold)]);
      replaceRows(sql, "holds", "consumer, message_id", columns, rows);
      // An extension can also shorten a lease.
      changeHolds(holds.filter((hold) => hold.lease !== 0).map((hold) => hold.messageId));
    },

    async deleteHolds(consumer, messageIds) {
      if (messageIds.length === 0) return;
      sql.send(
        `DELETE FROM holds WHERE ctid = ANY(ARRAY(
           SELECT (SELECT ctid FROM holds WHERE consumer = $1 AND message_id = wanted.id) FROM unnest($2::bigint[]) AS wanted(id)))`,
        consumer,
        messageIds,
      );
      changeHolds(messageIds);
    },
  };
}

function leasesIn(consumer: ConsumerRow | undefined): string | undefined {
  return JSON.stringify(consumer?.compactLeases);
}

function leftCompactLeases(before: ConsumerRow | undefined, after: ConsumerRow): number[] {
  const kept = new Set(after.compactLeases?.flatMap(idsOf));
  return (before?.compactLeases ?? []).flatMap(idsOf).filter((id) => !kept.has(id));
}

/**
 * The parts of the row that can give a waiting worker something to do. What an empty look changes must not be among
 * them, or each look would cause another.
 */
function newsIn(consumer: ConsumerRow | null | undefined): string {
  return JSON.stringify(consumer && [consumer.settings, consumer.epoch, consumer.hasUnreportedGap, consumer.clearing]);
}
