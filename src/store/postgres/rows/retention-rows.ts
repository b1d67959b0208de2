import type { RemovalMark, RetentionRows } from "../../../rules/ports/retention-rows.js";
import { escapeText, unescapeText } from "../../columns/columns.js";
import {
  CLOSINGS,
  MARKS,
  SELECT_MARKS,
  SELECT_SUMMARIES,
  SELECT_TOPICS,
  TOPICS,
} from "../../columns/retention-columns.js";
import type { Sql } from "../connection/transaction.js";
import { insertRows, replaceRows } from "./bulk.js";
import { adjacentVersion, retentionReads, selectSummaries } from "./retention-reads.js";

/** How far another broker may fall behind and still learn of every closing. */
const CLOSINGS_KEPT = 100_000;

export function retentionRows(sql: Sql): RetentionRows {
  /** Deletes, for each of `marks` as `given`, the stored marks of its topic and `isForced` that meet `condition`. */
  const deleteLike = (marks: readonly RemovalMark[], condition: string): void => {
    if (marks.length === 0) return;
    sql.send(
      `DELETE FROM marks WHERE ctid = ANY(ARRAY(
         SELECT found.ctid FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[])
           AS given(topic, removal, is_forced, from_id, through_id),
         LATERAL (SELECT ctid, * FROM marks WHERE topic = given.topic OFFSET 0) AS found
         WHERE found.is_forced = given.is_forced AND ${condition}))`,
      ...(["topic", "removal", "isForced", "fromId", "throughId"] as const).map((name) =>
        marks.map((mark) => mark[name]),
      ),
    );
  };

  return {
    ...retentionReads(sql),

    async owners(ids) {
      const query = "SELECT id, owner FROM messages WHERE id = ANY($1::bigint[])";
      const rows = await sql.arrays<[number, string | null]>(query, ids);
      return new Map(rows.map(([id, owner]) => [id, unescapeText(owner)]));
    },

    async markAheadOfClock({ after, through, aheadMs }) {
      sql.send("UPDATE messages SET ahead_ms = $1 WHERE id > $2 AND id <= $3", aheadMs, after, through);
    },

    async aheadOfClock(ids) {
      const query = "SELECT id, ahead_ms FROM messages WHERE id = ANY($1::bigint[]) AND ahead_ms IS NOT NULL";
      return new Map(await sql.arrays<[number, number]>(query, ids));
    },

    async savePolicy({ pattern, settings }) {
      const columns = "pattern, settings";
      replaceRows(sql, "policies", "pattern", columns, [[pattern, JSON.stringify(settings)]]);
    },

    async deletePolicy(pattern) {
      sql.send("DELETE FROM policies WHERE pattern = $1", pattern);
    },

    rescans() {
      return sql.rows('SELECT pattern, after_name AS "after" FROM rescans ORDER BY pattern');
    },

    async saveRescans(rescans) {
      const columns = "pattern, after_name";
      replaceRows(
        sql,
        "rescans",
        "pattern",
        columns,
        rescans.map(({ pattern, after }) => [pattern, after]),
      );
    },

    async deleteRescans(patterns) {
      if (patterns.length > 0) sql.send("DELETE FROM rescans WHERE pattern = ANY($1)", patterns);
    },

    dueTopics(dueBy, limit) {
      return sql.rows(`${SELECT_TOPICS} WHERE sweep_at <= $1 ORDER BY sweep_at LIMIT $2`, dueBy, limit);
    },

    async saveTopics(topics) {
      replaceRows(sql, "topics", "name", TOPICS.names, topics.map(TOPICS.valuesOf));
      const closed = topics.filter((topic) => topic.closeNumber !== null);
      if (closed.length === 0) return;
      insertRows(sql, "closings", CLOSINGS.names, closed.map(CLOSINGS.valuesOf), "ON CONFLICT DO NOTHING");
      const query = "DELETE FROM closings WHERE close_number <= (SELECT max(close_number) FROM closings) - $1";
      sql.send(query, CLOSINGS_KEPT);
    },

    async deleteTopics(names) {
      if (names.length > 0) sql.send("DELETE FROM topics WHERE name = ANY($1)", names);
    },

    summariesById(ids) {
      return selectSummaries(sql, `${SELECT_SUMMARIES} WHERE id = ANY($1::bigint[])`, ids);
    },

    expiredSummaries(now, limit) {
      const query = `${SELECT_SUMMARIES} WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2`;
      return selectSummaries(sql, query, now, limit);
    },

    predecessors(ids) {
      return selectSummaries(
        sql,
        `${SELECT_SUMMARIES} WHERE id = ANY(ARRAY(
           SELECT ${adjacentVersion("DESC")} FROM messages AS one WHERE id = ANY($1::bigint[])))`,
        ids,
      );
    },

    latestSizes(versions) {
      // Give each an id beyond the end of the log, so that its predecessor is the key's latest message.
      return sql.column<number | null>(
        `SELECT (SELECT bytes FROM messages WHERE id = ${adjacentVersion("DESC")})
         FROM (SELECT *, $4::bigint AS id FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS given(topic, key, owner, nth)) AS one
         ORDER BY nth`,
        versions.map(({ topic }) => topic),
        versions.map(({ key }) => escapeText(key)),
        versions.map(({ owner }) => escapeText(owner)),
        Number.MAX_SAFE_INTEGER,
      );
    },

    async markSuperseded(ids) {
      sql.send("UPDATE messages SET is_superseded = 1 WHERE id = ANY($1::bigint[])", ids);
    },

    async deleteMessages(ids) {
      sql.send("DELETE FROM messages WHERE id = ANY($1::bigint[])", ids);
    },

    // Only `holds_by_message` gives that order. The planner might otherwise read another index from end to end.
    async addChecksOfRemoval(ids, removal) {
      sql.send(
        `INSERT INTO hold_checks (consumer, message_id, removal)
         SELECT consumer, wanted.id, $2 FROM unnest($1::bigint[]) AS wanted(id), LATERAL (
           SELECT consumer FROM holds
           WHERE message_id >= wanted.id AND message_id <= wanted.id AND state != 'leased' AND state != 'blocked'
           ORDER BY message_id OFFSET 0) AS hold`,
        ids,
        removal,
      );
    },

    async saveMarks(marks) {
      deleteLike(marks, "found.from_id = given.from_id AND found.through_id <= given.through_id");
      insertRows(sql, "marks", MARKS.names, marks.map(MARKS.valuesOf));
    },

    async deleteMarks(marks) {
      deleteLike(marks, "found.removal = given.removal");
    },

    surplusMarks(keep, limit) {
      return sql.rows(
        `${SELECT_MARKS} WHERE from_id > 0 ORDER BY through_id
         LIMIT greatest(0, least($2, (SELECT count(*) FROM marks WHERE from_id > 0) - $1))`,
        keep,
        limit,
      );
    },

    foldedMarks() {
      return sql.rows(`${SELECT_MARKS} WHERE from_id = 0`);
    },
  };
}
