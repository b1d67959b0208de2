import type {
  MessageSummary,
  RemovalMark,
  Removals,
  RetentionReads,
  TopicRange,
} from "../../../rules/ports/retention-rows.js";
import { prefixBounds } from "../../columns/columns.js";
import {
  fromPolicyRow,
  fromSummaryRow,
  MARKS,
  REMOVALS,
  rangeTestsOfMarks,
  SELECT_SUMMARIES,
  SELECT_TOPICS,
  type SummaryRow,
} from "../../columns/retention-columns.js";
import { ANY_TEXT, prepared } from "../connection/prepared.js";
import type { Queries } from "../connection/transaction.js";
import { NEEDS_NEW_RUN, RUN_START } from "./incarnation.js";
import { topicReads } from "./topic-reads.js";

const REMOVAL_STATE = prepared(
  `SELECT ${REMOVALS.selected}, ${NEEDS_NEW_RUN} AS "isRunStale", ${RUN_START} AS "runStart" FROM log WHERE only_row = 1`,
);
const TOPICS_BY_NAME = prepared(`${SELECT_TOPICS} WHERE name = ${ANY_TEXT}`);

/** What `messages_by_version` holds. Neither a topic nor an escaped key can hold a line break. */
const versionOf = (table: string): string =>
  `hashtextextended(${table}.topic || E'\\n' || ${table}.key || E'\\n' || coalesce(${table}.owner, ''), 0)`;

/** The id of the message next to `one` with its topic, owner and key. Written for one index, as in log-reads.ts. */
export const adjacentVersion = (order: "ASC" | "DESC"): string => `(
  SELECT other.id FROM messages AS other
  WHERE ${versionOf("other")} = ANY(ARRAY[${versionOf("one")}]) AND other.key IS NOT NULL
    AND other.id ${order === "ASC" ? ">" : "<"} one.id
    AND (other.topic, other.key, other.owner) IS NOT DISTINCT FROM (one.topic, one.key, one.owner)
  ORDER BY ${versionOf("other")} ${order}, other.id ${order} LIMIT 1)`;

/** The marks of the range in `skipped`, `low` and `high`. */
const MARKS_IN_RANGE = rangeTestsOfMarks("strpos")
  .map((test, skipped) => `(SELECT * FROM marks WHERE skipped = ${skipped} AND ${test} OFFSET 0)`)
  .join(" UNION ALL ");
/** Takes `columnsOf` some ranges, as the parameters from `first` on. */
const rangesFrom = (first: number): string =>
  `unnest($${first}::int[], $${first + 1}::text[], $${first + 2}::text[]) WITH ORDINALITY AS wanted(skipped, low, high, nth)`;
const columnsOf = (ranges: readonly TopicRange[]): unknown[] =>
  (["skipped", "from", "before"] as const).map((name) => ranges.map((range) => range[name]));
/** OFFSET keeps the outer conditions, which have indexes of their own, from being moved inside. */
const MARK_SOURCES = {
  names: "(SELECT * FROM marks WHERE topic = ANY($1) OFFSET 0) AS marks",
  reach: "marks",
  removal: "(SELECT * FROM marks WHERE removal > $4 ORDER BY removal OFFSET 0) AS marks",
  ranges: `(SELECT * FROM marks WHERE from_id = 0
    UNION ALL SELECT found.* FROM ${rangesFrom(7)}, LATERAL (${MARKS_IN_RANGE}) AS found OFFSET 0) AS marks`,
};

export async function selectSummaries(sql: Queries, query: string, ...values: unknown[]): Promise<MessageSummary[]> {
  return (await sql.arrays<SummaryRow>(query, ...values)).map(fromSummaryRow);
}

export function retentionReads(sql: Queries): RetentionReads {
  return {
    ...topicReads(sql),

    async removalState() {
      return (await sql.rows<Removals>(REMOVAL_STATE))[0] as Removals;
    },

    async lastMark({ topics, after, through, lastRemovalSeen, since, onlyForced }) {
      const via = "names" in topics ? "names" : topics.via;
      const [mark] = await sql.rows<RemovalMark>(
        `SELECT ${MARKS.selected} FROM ${MARK_SOURCES[typeof via === "string" ? via : "ranges"]}
         WHERE through_id > $2 AND from_id <= $3 AND removal > $4 AND created_at >= $5 AND is_forced >= $6
           ${"names" in topics ? "" : "AND topic ~ $1"}
         ORDER BY through_id DESC LIMIT 1`,
        "names" in topics ? topics.names : topics.regex,
        after,
        through,
        lastRemovalSeen,
        since,
        Number(onlyForced),
        ...(typeof via === "string" ? [] : columnsOf(via)),
      );
      return mark;
    },

    async countMarksAfter(removal, limit) {
      const query = "SELECT count(*) FROM (SELECT FROM marks WHERE removal > $1 ORDER BY removal LIMIT $2) AS later";
      return (await sql.value(query, removal, limit)) as number;
    },

    countMarksIn(ranges, limit) {
      const query = `SELECT (SELECT count(*) FROM (${MARKS_IN_RANGE} LIMIT $1) AS found) FROM ${rangesFrom(2)} ORDER BY nth`;
      return sql.column<number>(query, limit, ...columnsOf(ranges));
    },

    reachOfMarkBehind(count) {
      return sql.value("SELECT through_id FROM marks ORDER BY through_id DESC LIMIT 1 OFFSET $1", count);
    },

    async policies() {
      return (await sql.arrays<[string, string]>("SELECT pattern, settings FROM policies ORDER BY pattern")).map(
        fromPolicyRow,
      );
    },

    topics(names) {
      return sql.rows(TOPICS_BY_NAME, names);
    },

    summariesOnTopics(starts) {
      return selectSummaries(
        sql,
        `SELECT summary.* FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS wanted(name, after, most), LATERAL (
           ${SELECT_SUMMARIES} WHERE topic = ANY(ARRAY[wanted.name]) AND id > wanted.after ORDER BY topic, id LIMIT wanted.most) AS summary
         ORDER BY id`,
        starts.map((start) => start.topic),
        starts.map((start) => start.after),
        starts.map((start) => start.limit),
      );
    },

    async isCompactedBeyond(prefix, id) {
      const { low, high } = prefixBounds(prefix);
      const query = "SELECT 1 FROM topics WHERE name >= $1 AND name < $2 AND compacted_through > $3 LIMIT 1";
      return (await sql.value(query, low, high, id)) !== undefined;
    },

    latestAmong(ids, snapshotId) {
      return sql.column<number>(
        `SELECT id FROM messages AS one
         WHERE id = ANY($1::bigint[]) AND is_superseded IS NULL AND coalesce(${adjacentVersion("ASC")} > $2, true)`,
        ids,
        snapshotId,
      );
    },
  };
}
