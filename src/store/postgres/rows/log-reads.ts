import type { LogReads, Range, Slice, TopicCounts } from "../../../rules/ports/log-reads.js";
import { escapeText, MESSAGE_COLUMNS, type MessageRow, prefixBounds } from "../../columns/columns.js";
import { COUNT_LENGTH, type FindBoundaryId, scanRange, toSlice } from "../../range-reads.js";
import { prepared } from "../connection/prepared.js";
import type { Queries } from "../connection/transaction.js";

/**
 * `column = ANY(ARRAY[value]) ORDER BY column, id` means the same as an equality ordered by id, but only the index on
 * both can serve it. Given the equality, the planner may walk the whole log in the hope that the value is common.
 */
const idsOnTopic = (order: string, after: string, through: string, limit: string): string => `
  SELECT id FROM unnest($5::text[]) AS wanted(name), LATERAL (
    SELECT id FROM messages WHERE topic = ANY(ARRAY[wanted.name]) AND id > ${after} AND id <= ${through}
    ORDER BY topic ${order}, id ${order} LIMIT ${limit}) AS found
  ORDER BY id ${order}`;

const idsWithKey = (key: string, after: string, through: string, order: string): string => `
  SELECT id FROM messages
  WHERE hashtextextended(key, 0) = ANY(ARRAY[hashtextextended(${key}, 0)]) AND key = ${key} AND id > ${after} AND id <= ${through}
  ORDER BY hashtextextended(key, 0) ${order}, id ${order}`;

/** Payloads past `budget` are neither fetched nor sent. */
const withinBytes = (source: string, order: string, budget = "$4"): string => `
  SELECT ${MESSAGE_COLUMNS} FROM (
    SELECT *, sum(bytes) OVER (ORDER BY id ${order} ROWS UNBOUNDED PRECEDING) - bytes AS bytes_before FROM (${source}) AS picked
  ) AS weighed WHERE bytes_before < ${budget} ORDER BY id ${order}`;
const withIds = (ids: string, order: string): string =>
  withinBytes(`SELECT * FROM messages WHERE id = ANY(ARRAY(${ids})) ORDER BY id ${order}`, order);

/** Each takes `after`, `through`, `limit` and `maxBytes`, and then the scope. */
function queriesFor(order: "ASC" | "DESC"): Record<"fewTopics" | "manyTopics" | "prefix" | "key", string> {
  // A few ids from each topic bound the page's last id, which avoids reading a full page from every topic.
  const reach = `(${idsOnTopic(order, "$1", "$2", "2 * $3::bigint / cardinality($5::text[]) + 1")} OFFSET $3 - 1 LIMIT 1)`;
  const [after, through] = order === "ASC" ? ["$1", `coalesce(${reach}, $2)`] : [`coalesce(${reach} - 1, $1)`, "$2"];
  return {
    fewTopics: withIds(`${idsOnTopic(order, "$1", "$2", "$3")} LIMIT $3`, order),
    manyTopics: withIds(`${idsOnTopic(order, after, through, "$3")} LIMIT $3`, order),
    prefix: withinBytes(
      `SELECT * FROM messages WHERE id > $1 AND id <= $2 AND starts_with(topic, $5) ORDER BY id ${order} LIMIT $3`,
      order,
    ),
    key: withIds(`${idsWithKey("$5::text", "$1", "$2", order)} LIMIT $3`, order),
  };
}

const OLDEST_FIRST = queriesFor("ASC");
const NEWEST_FIRST = queriesFor("DESC");
const BY_ID = withinBytes("SELECT * FROM messages WHERE id = ANY($1::bigint[]) ORDER BY id", "ASC", "$2");
/** The first few after the id `$1`. */
export const NEXT_MESSAGES = prepared(
  withinBytes("SELECT * FROM messages WHERE id > (SELECT $1::bigint) ORDER BY id LIMIT 256", "ASC", "1000000"),
);
const FEW_TOPICS = 4;

export function logReads(sql: Queries): LogReads {
  const take = async (query: keyof typeof OLDEST_FIRST, range: Range, scope: unknown): Promise<Slice> => {
    const { after, through, limit, maxBytes, newestFirst } = range;
    const text = (newestFirst ? NEWEST_FIRST : OLDEST_FIRST)[query];
    return toSlice(await sql.arrays<MessageRow>(text, after, through, limit, maxBytes, scope), limit, maxBytes);
  };

  const boundaryId: FindBoundaryId = (edge, after, through) =>
    sql.value(
      `SELECT ${edge === "lowest" ? "min" : "max"}(id) FROM messages WHERE id > $1 AND id <= $2`,
      after,
      through,
    );

  return {
    async messagesById(ids, maxBytes) {
      return toSlice(await sql.arrays<MessageRow>(BY_ID, ids, maxBytes), Number.POSITIVE_INFINITY, maxBytes);
    },

    messagesIn(range) {
      const { scope } = range;
      if ("key" in scope) return take("key", range, escapeText(scope.key));
      if ("names" in scope)
        return take(scope.names.length <= FEW_TOPICS ? "fewTopics" : "manyTopics", range, scope.names);
      return scanRange(range, boundaryId, (stretch) => take("prefix", stretch, scope.prefix));
    },

    async countByTopic(scope, after, through) {
      const end = Math.min(through, ((await boundaryId("lowest", after, through)) ?? through) + COUNT_LENGTH);
      // OFFSET 0 is an optimization fence. Without it the planner may use the topic index, and read it for the whole
      // log.
      const [fence, isWanted] =
        "names" in scope ? ["", "topic = ANY($3)"] : ["ORDER BY id OFFSET 0", "starts_with(topic, $3)"];
      const counts = await sql.rows<TopicCounts["counts"][number]>(
        `SELECT topic, count(*) AS count FROM (SELECT topic FROM messages WHERE id > $1 AND id <= $2 ${fence}) AS stretch
         WHERE ${isWanted} GROUP BY topic`,
        after,
        end,
        "names" in scope ? scope.names : scope.prefix,
      );
      return { counts, stoppedAt: end === through ? undefined : end };
    },

    nextIdsOfKeys(starts, through) {
      return sql.column<number | null>(
        `SELECT (${idsWithKey("wanted.key_text", "wanted.after", "$3", "ASC")} LIMIT 1)
         FROM unnest($1::text[], $2::bigint[]) WITH ORDINALITY AS wanted(key_text, after, nth) ORDER BY nth`,
        starts.map((start) => escapeText(start.key)),
        starts.map((start) => start.after),
        through,
      );
    },

    topicsUnder(prefix, limit) {
      const { low, high } = prefixBounds(prefix);
      const query = "SELECT name FROM topics WHERE name >= $1 AND name < $2 LIMIT $3";
      return sql.column<string>(query, low, high, limit);
    },

    // Times never go backwards along the log, so a binary search saves every publish the cost of an index.
    firstIdSince(instant) {
      return sql.value(
        `WITH RECURSIVE search(low, high, found) AS (
           SELECT min(id), max(id), NULL::bigint FROM messages
           UNION ALL
           SELECT CASE WHEN is_early THEN id + 1 ELSE low END, CASE WHEN is_early THEN high ELSE (low + high) / 2 - 1 END,
                  CASE WHEN is_early THEN found ELSE id END
           FROM search, LATERAL (
             SELECT id, created_at < $1 AS is_early FROM messages WHERE id >= (low + high) / 2 ORDER BY id LIMIT 1) AS probe
           WHERE low <= high)
         SELECT min(found) FROM search`,
        instant,
      );
    },

    async lastCreatedAt() {
      return (await sql.value("SELECT last_created_at FROM log WHERE only_row = 1")) as number;
    },

    nextRunIfBetween(position) {
      return sql.value(
        `SELECT min(first_id) FROM runs WHERE first_id > $1 AND NOT EXISTS (
           SELECT FROM (SELECT last_id FROM runs WHERE first_id <= $1 ORDER BY first_id DESC LIMIT 1) AS run
           WHERE last_id >= $1)`,
        position,
      );
    },
  };
}
