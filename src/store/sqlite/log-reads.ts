import { type Message, weightOf } from "../../model/message.js";
import type { LogReads, Range, Slice } from "../../rules/log-reads.js";
import { escapeText, fromMessageRow, MESSAGE_COLUMNS, type MessageRow, prefixBounds } from "../columns.js";
import type { Statements } from "./statements.js";

/** How many ids one walk along the log may cover. */
const WALK_LENGTH = 4096;
/** The same for a count, which reads no payloads. */
const COUNT_LENGTH = 16_384;

const inBothOrders = (where: string): { oldestFirst: string; newestFirst: string } => {
  // Ids are chosen first, from the index alone where there is one, so that no payload is read only to be sorted away.
  const select = (order: string): string => `
    SELECT ${MESSAGE_COLUMNS} FROM messages
    WHERE id IN (SELECT id FROM ${where} AND id > @after AND id <= @through ORDER BY id ${order} LIMIT @limit)
    ORDER BY id ${order}`;
  return { oldestFirst: select("ASC"), newestFirst: select("DESC") };
};
const NAMED_TOPICS = "messages INDEXED BY messages_by_topic WHERE topic IN (SELECT value FROM json_each(@names))";
const PREFIXED_TOPICS = "messages NOT INDEXED WHERE topic >= @low AND topic < @high";
const ON_TOPICS = inBothOrders(NAMED_TOPICS);
const UNDER_PREFIX = inBothOrders(PREFIXED_TOPICS);
const WITH_KEY = inBothOrders("messages INDEXED BY messages_by_key WHERE key = @key");
const BY_ID = `SELECT ${MESSAGE_COLUMNS} FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`;

export function logReads(sql: Statements): LogReads {
  const read = (query: string, parameters: unknown, limit: number, maxBytes: number): Slice => {
    const messages: Message[] = [];
    let bytes = 0;
    for (const row of sql.prepare(query).raw().iterate(parameters)) {
      const message = fromMessageRow(row as MessageRow);
      bytes += weightOf(message);
      if (messages.push(message) === limit || bytes >= maxBytes) return { messages, stoppedAt: message.id };
    }
    return { messages, stoppedAt: undefined };
  };

  const take = (query: typeof ON_TOPICS, range: Range, parameters: object): Slice => {
    const { after, through, limit, maxBytes, newestFirst } = range;
    return read(
      newestFirst ? query.newestFirst : query.oldestFirst,
      { after, through, limit, ...parameters },
      limit,
      maxBytes,
    );
  };

  const lowestIn = (after: number, through: number): number | undefined =>
    sql.value("SELECT id FROM messages WHERE id > ? AND id <= ? ORDER BY id LIMIT 1", after, through);
  const highestIn = (after: number, through: number): number | undefined =>
    sql.value("SELECT id FROM messages WHERE id > ? AND id <= ? ORDER BY id DESC LIMIT 1", after, through);

  const walk = (range: Range, prefix: string): Slice => {
    const [nearestIn, farthestIn] = range.newestFirst ? [highestIn, lowestIn] : [lowestIn, highestIn];
    const start = nearestIn(range.after, range.through);
    if (start === undefined) return { messages: [], stoppedAt: undefined };
    const after = Math.max(range.after, start - WALK_LENGTH);
    const through = Math.min(range.through, start + WALK_LENGTH);
    const slice = take(UNDER_PREFIX, { ...range, after, through }, prefixBounds(prefix));
    const coversRange = range.newestFirst ? after === range.after : through === range.through;
    // It stops at a real message, since any other number could lie between two runs of ids.
    return slice.stoppedAt !== undefined || coversRange ? slice : { ...slice, stoppedAt: farthestIn(after, through) };
  };

  return {
    async messagesById(ids, maxBytes) {
      return read(BY_ID, JSON.stringify(ids), Number.POSITIVE_INFINITY, maxBytes);
    },

    async messagesIn(range) {
      const { scope } = range;
      if ("key" in scope) return take(WITH_KEY, range, { key: escapeText(scope.key) });
      return "names" in scope
        ? take(ON_TOPICS, range, { names: JSON.stringify(scope.names) })
        : walk(range, scope.prefix);
    },

    async countByTopic(scope, after, through) {
      const end = Math.min(through, (lowestIn(after, through) ?? through) + COUNT_LENGTH);
      const [source, parameters] =
        "names" in scope
          ? [NAMED_TOPICS, { names: JSON.stringify(scope.names) }]
          : [PREFIXED_TOPICS, prefixBounds(scope.prefix)];
      return {
        counts: sql.rows(
          `SELECT topic, count(*) AS count FROM ${source} AND id > @after AND id <= @end GROUP BY topic`,
          {
            ...parameters,
            after,
            end,
          },
        ),
        stoppedAt: end === through ? undefined : end,
      };
    },

    async nextIdsOfKeys(starts, through) {
      const query = "SELECT min(id) FROM messages INDEXED BY messages_by_key WHERE key = ? AND id > ? AND id <= ?";
      return starts.map(({ key, after }) => sql.value<number>(query, escapeText(key), after, through) ?? null);
    },

    async topicNames(prefix, limit) {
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

    async runAfterHole(position) {
      return sql.value(
        `SELECT min(first_id) FROM runs WHERE first_id > @position AND NOT EXISTS (
           SELECT 1 FROM (SELECT last_id FROM runs WHERE first_id <= @position ORDER BY first_id DESC LIMIT 1)
           WHERE last_id >= @position)`,
        { position },
      );
    },
  };
}
