import type { LogReads, Range, Slice } from "../../../rules/ports/log-reads.js";
import { escapeText, MESSAGE_COLUMNS, prefixBounds } from "../../columns/columns.js";
import { COUNT_LENGTH, type FindBoundaryId, SliceBuilder, scanRange } from "../../range-reads.js";
import { type Statements, scanning } from "../statements.js";

const scan = (rest: string): string => scanning(MESSAGE_COLUMNS, rest);

const inBothOrders = (where: string): { oldestFirst: string; newestFirst: string } => {
  // Pick the ids first, from the index alone if possible, so that no payload is read only to be discarded by the sort.
  const select = (order: string): string =>
    scan(`FROM messages
    WHERE id IN (SELECT id FROM ${where} AND id > @after AND id <= @through ORDER BY id ${order} LIMIT @limit)
    ORDER BY id ${order} LIMIT -1`);
  return { oldestFirst: select("ASC"), newestFirst: select("DESC") };
};
const NAMED_TOPICS = "messages INDEXED BY messages_by_topic WHERE topic IN (SELECT value FROM json_each(@names))";
const PREFIXED_TOPICS = "messages NOT INDEXED WHERE topic >= @low AND topic < @high";
const ON_TOPICS = inBothOrders(NAMED_TOPICS);
const UNDER_PREFIX = inBothOrders(PREFIXED_TOPICS);
/** One topic's index is in order already. */
const onOneTopic = (order: string): string =>
  scan(`FROM messages INDEXED BY messages_by_topic
  WHERE topic = @topic AND id > @after AND id <= @through ORDER BY id ${order} LIMIT @limit`);
const ON_ONE_TOPIC = { oldestFirst: onOneTopic("ASC"), newestFirst: onOneTopic("DESC") };
const WITH_KEY = inBothOrders("messages INDEXED BY messages_by_key WHERE key = @key");
const BY_ID = scan("FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT -1");

export function logReads(sql: Statements): LogReads {
  const read = (query: string, parameters: unknown, limit: number, maxBytes: number): Slice => {
    const builder = new SliceBuilder(limit, maxBytes);
    sql.scan(query, parameters, builder.add);
    return builder.slice;
  };

  const take = (query: typeof ON_TOPICS, range: Range, parameters: object): Slice => {
    const { after, through, limit, maxBytes, newestFirst } = range;
    const text = newestFirst ? query.newestFirst : query.oldestFirst;
    return read(text, { after, through, limit, ...parameters }, limit, maxBytes);
  };

  const boundaryId: FindBoundaryId = async (edge, after, through) =>
    sql.value(`SELECT ${edge === "lowest" ? "min" : "max"}(id) FROM messages WHERE id > ? AND id <= ?`, after, through);

  return {
    async messagesById(ids, maxBytes) {
      return read(BY_ID, JSON.stringify(ids), Number.POSITIVE_INFINITY, maxBytes);
    },

    async messagesIn(range) {
      const { scope } = range;
      if ("key" in scope) return take(WITH_KEY, range, { key: escapeText(scope.key) });
      if ("names" in scope && scope.names.length === 1) return take(ON_ONE_TOPIC, range, { topic: scope.names[0] });
      if ("names" in scope) return take(ON_TOPICS, range, { names: JSON.stringify(scope.names) });
      return scanRange(range, boundaryId, async (part) => take(UNDER_PREFIX, part, prefixBounds(scope.prefix)));
    },

    async countByTopic(scope, after, through) {
      const end = Math.min(through, ((await boundaryId("lowest", after, through)) ?? through) + COUNT_LENGTH);
      const [source, parameters] =
        "names" in scope
          ? [NAMED_TOPICS, { names: JSON.stringify(scope.names) }]
          : [PREFIXED_TOPICS, prefixBounds(scope.prefix)];
      const query = `SELECT topic, count(*) AS count FROM ${source} AND id > @after AND id <= @end GROUP BY topic`;
      return { counts: sql.rows(query, { ...parameters, after, end }), stoppedAt: end === through ? undefined : end };
    },

    async nextIdsOfKeys(starts, through) {
      const query = "SELECT min(id) FROM messages INDEXED BY messages_by_key WHERE key = ? AND id > ? AND id <= ?";
      return starts.map(({ key, after }) => sql.value<number>(query, escapeText(key), after, through) ?? null);
    },

    async topicsUnder(prefix, limit) {
      const { low, high } = prefixBounds(prefix);
      return sql.values("SELECT name FROM topics WHERE name >= ? AND name < ? LIMIT ?", low, high, limit);
    },

    // Times never go backwards along the log, so a binary search saves every publish the cost of an index.
    async firstIdSince(instant) {
      let found: number | undefined;
      let low = 0;
      let high = Number.MAX_SAFE_INTEGER;
      while (low <= high) {
        const middle = low + Math.floor((high - low) / 2);
        const probe = sql.row<{ id: number; createdAt: number }>(
          "SELECT id, created_at AS createdAt FROM messages WHERE id >= ? ORDER BY id LIMIT 1",
          middle,
        );
        if (probe !== undefined && probe.createdAt < instant) {
          low = probe.id + 1;
        } else {
          found = probe?.id ?? found;
          high = middle - 1;
        }
      }
      return found;
    },

    async lastCreatedAt() {
      return sql.value("SELECT last_created_at FROM log") as number;
    },

    async nextRunIfBetween(position) {
      return sql.value(
        `SELECT min(first_id) FROM runs WHERE first_id > @position AND NOT EXISTS (
           SELECT 1 FROM (SELECT last_id FROM runs WHERE first_id <= @position ORDER BY first_id DESC LIMIT 1)
           WHERE last_id >= @position)`,
        { position },
      );
    },
  };
}
