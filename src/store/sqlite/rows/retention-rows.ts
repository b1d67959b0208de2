import type { MessageSummary, RemovalMark, Removals, RetentionRows } from "../../../rules/ports/retention-rows.js";
import { escapeText, prefixBounds, unescapeText } from "../../columns/columns.js";
import {
  fromPolicyRow,
  fromSummaryRow,
  MARKS,
  REMOVALS,
  rangeTestsOfMarks,
  SELECT_MARKS,
  SELECT_SUMMARIES,
  SELECT_TOPICS,
  type SummaryRow,
  TOPICS,
} from "../../columns/retention-columns.js";
import { placeholders, type Statements } from "../statements.js";
import { topicReads } from "./topic-reads.js";

const LISTED = "(SELECT value FROM json_each(?))";
const SAVE_TOPIC = `REPLACE INTO topics (${TOPICS.names}) VALUES (${placeholders(TOPICS.names)})`;
/** The other messages of `one`'s topic, owner and key. */
const VERSIONS = `messages AS other INDEXED BY messages_by_version
  WHERE other.topic = one.topic AND other.key = one.key AND other.owner IS one.owner`;
const RANGE_TESTS = rangeTestsOfMarks("instr");
const RANGES =
  "(SELECT value ->> 'skipped' AS skipped, value ->> 'from' AS low, value ->> 'before' AS high FROM json_each(@ranges))";
const WANTED_MARKS = `through_id > @after AND from_id <= @through AND removal > @lastRemovalSeen
  AND created_at >= @since AND is_forced >= @forced`;
/** LIMIT keeps the outer conditions, which have indexes of their own, from being moved inside. */
const MARKS_IN_RANGES = `(SELECT * FROM marks INDEXED BY folded_marks WHERE from_id = 0 ${RANGE_TESTS.map(
  (test, skipped) => `UNION ALL SELECT marks.* FROM ${RANGES} CROSS JOIN marks WHERE skipped = ${skipped} AND ${test}`,
).join(" ")} LIMIT -1)`;

export function retentionRows(sql: Statements): RetentionRows {
  const summaries = (query: string, ...parameters: unknown[]): MessageSummary[] =>
    sql.arrays<SummaryRow>(query, ...parameters).map(fromSummaryRow);

  return {
    ...topicReads(sql),

    async removalState() {
      return sql.row(`SELECT ${REMOVALS.selected} FROM log`) as Removals;
    },

    async lastMark({ topics, onlyForced, ...bounds }) {
      const last = (source: string, test: string, values: object): RemovalMark | undefined =>
        sql.row(
          `SELECT ${MARKS.selected} FROM ${source} WHERE ${WANTED_MARKS} AND ${test} ORDER BY through_id DESC LIMIT 1`,
          { ...bounds, forced: Number(onlyForced), ...values },
        );
      if ("names" in topics)
        return last("marks", "topic IN (SELECT value FROM json_each(@names))", { names: JSON.stringify(topics.names) });
      const { regex, via } = topics;
      const source = typeof via === "string" ? `marks INDEXED BY marks_by_${via}` : MARKS_IN_RANGES;
      return last(source, "topic REGEXP @regex", { regex, ranges: JSON.stringify(via) });
    },

    async countMarksAfter(removal, limit) {
      return sql.value(
        "SELECT count(*) FROM (SELECT 1 FROM marks WHERE removal > ? LIMIT ?)",
        removal,
        limit,
      ) as number;
    },

    async countMarksIn(ranges, limit) {
      return ranges.map(({ skipped, from, before }) => {
        const query = `SELECT count(*) FROM (
          SELECT 1 FROM (SELECT ? AS low, ? AS high) CROSS JOIN marks WHERE ${RANGE_TESTS[skipped]} LIMIT ?)`;
        return sql.value(query, from, before, limit) as number;
      });
    },

    async reachOfMarkBehind(count) {
      return sql.value("SELECT through_id FROM marks ORDER BY through_id DESC LIMIT 1 OFFSET ?", count);
    },

    async policies() {
      return sql.arrays<[string, string]>("SELECT pattern, settings FROM policies ORDER BY pattern").map(fromPolicyRow);
    },

    async savePolicy({ pattern, settings }) {
      sql.run("REPLACE INTO policies (pattern, settings) VALUES (?, ?)", pattern, JSON.stringify(settings));
    },

    async deletePolicy(pattern) {
      sql.run("DELETE FROM policies WHERE pattern = ?", pattern);
    },

    async topics(names) {
      return sql.rows(`${SELECT_TOPICS} WHERE name IN ${LISTED}`, JSON.stringify(names));
    },

    async rescans() {
      return sql.rows('SELECT pattern, after_name AS "after" FROM rescans');
    },

    async saveRescans(rescans) {
      for (const { pattern, after } of rescans)
        sql.run("REPLACE INTO rescans (pattern, after_name) VALUES (?, ?)", pattern, after);
    },

    async deleteRescans(patterns) {
      sql.run(`DELETE FROM rescans WHERE pattern IN ${LISTED}`, JSON.stringify(patterns));
    },

    async dueTopics(dueBy, limit) {
      return sql.rows(`${SELECT_TOPICS} WHERE sweep_at <= ? ORDER BY sweep_at LIMIT ?`, dueBy, limit);
    },

    async saveTopics(topics) {
      for (const topic of topics) sql.run(SAVE_TOPIC, ...TOPICS.valuesOf(topic));
    },

    async deleteTopics(names) {
      sql.run(`DELETE FROM topics WHERE name IN ${LISTED}`, JSON.stringify(names));
    },

    async summariesOnTopics(starts) {
      const query = `${SELECT_SUMMARIES} INDEXED BY messages_by_topic WHERE topic = ? AND id > ? ORDER BY id LIMIT ?`;
      return starts.flatMap(({ topic, after, limit }) => summaries(query, topic, after, limit));
    },

    async summariesById(ids) {
      return summaries(`${SELECT_SUMMARIES} WHERE id IN ${LISTED}`, JSON.stringify(ids));
    },

    async owners(ids) {
      const query = `SELECT id, owner FROM messages WHERE id IN ${LISTED}`;
      const rows = sql.arrays<[number, string | null]>(query, JSON.stringify(ids));
      return new Map(rows.map(([id, owner]) => [id, unescapeText(owner)]));
    },

    async markAheadOfClock({ after, through, aheadMs }) {
      sql.run("UPDATE messages SET ahead_ms = ? WHERE id > ? AND id <= ?", aheadMs, after, through);
    },

    async aheadOfClock(ids) {
      const query = `SELECT id, ahead_ms FROM messages WHERE id IN ${LISTED} AND ahead_ms IS NOT NULL`;
      return new Map(sql.arrays<[number, number]>(query, JSON.stringify(ids)));
    },

    async expiredSummaries(now, limit) {
      return summaries(`${SELECT_SUMMARIES} WHERE expires_at <= ? ORDER BY expires_at LIMIT ?`, now, limit);
    },

    async predecessors(ids) {
      return summaries(
        `${SELECT_SUMMARIES} WHERE id IN (
           SELECT (SELECT max(other.id) FROM ${VERSIONS} AND other.id < one.id) FROM messages AS one WHERE one.id IN ${LISTED})`,
        JSON.stringify(ids),
      );
    },

    async isCompactedBeyond(prefix, id) {
      const { low, high } = prefixBounds(prefix);
      const query = "SELECT 1 FROM topics WHERE name >= ? AND name < ? AND compacted_through > ? LIMIT 1";
      return sql.value(query, low, high, id) !== undefined;
    },

    async latestAmong(ids, snapshotId) {
      return sql.values(
        `SELECT id FROM messages AS one WHERE id IN ${LISTED} AND is_superseded IS NULL
           AND NOT EXISTS (SELECT 1 FROM ${VERSIONS} AND other.id > one.id AND other.id <= ?)`,
        JSON.stringify(ids),
        snapshotId,
      );
    },

    async latestSizes(versions) {
      const query = `SELECT bytes FROM messages INDEXED BY messages_by_version
        WHERE topic = ? AND key = ? AND owner IS ? ORDER BY id DESC LIMIT 1`;
      return versions.map(
        ({ topic, key, owner }) => sql.value<number>(query, topic, escapeText(key), escapeText(owner)) ?? null,
      );
    },

    async markSuperseded(ids) {
      sql.run(`UPDATE messages SET is_superseded = 1 WHERE id IN ${LISTED}`, JSON.stringify(ids));
    },

    async deleteMessages(ids) {
      sql.run(`DELETE FROM messages WHERE id IN ${LISTED}`, JSON.stringify(ids));
    },

    async addChecksOfRemoval(ids, removal) {
      const query = `INSERT INTO hold_checks (consumer, message_id, removal)
        SELECT consumer, message_id, ? FROM holds INDEXED BY holds_by_message
        WHERE message_id IN ${LISTED} AND state != 'leased' AND state != 'blocked'`;
      sql.run(query, removal, JSON.stringify(ids));
    },

    async saveMarks(marks) {
      for (const mark of marks) {
        const { topic, fromId, isForced, throughId } = mark;
        const covered = "topic = ? AND from_id = ? AND is_forced = ? AND through_id <= ?";
        sql.run(`DELETE FROM marks WHERE ${covered}`, topic, fromId, isForced, throughId);
        sql.run(`INSERT INTO marks (${MARKS.names}) VALUES (${placeholders(MARKS.names)})`, ...MARKS.valuesOf(mark));
      }
    },

    async deleteMarks(marks) {
      for (const { topic, removal, isForced } of marks) {
        sql.run("DELETE FROM marks WHERE topic = ? AND removal = ? AND is_forced = ?", topic, removal, isForced);
      }
    },

    async surplusMarks(keep, limit) {
      // A count of the whole table is quick, and is all that is needed until the bound is near.
      const surplus =
        (sql.value("SELECT (SELECT count(*) FROM marks) - count(*) FROM marks WHERE from_id = 0") as number) - keep;
      if (surplus <= 0) return [];
      return sql.rows(`${SELECT_MARKS} WHERE from_id > 0 ORDER BY through_id LIMIT ?`, Math.min(surplus, limit));
    },

    async foldedMarks() {
      return sql.rows(`${SELECT_MARKS} WHERE from_id = 0`);
    },
  };
}
