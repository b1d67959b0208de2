import { type Message, weightOf } from "../../model/message.js";
import type { LogReads, Range, Slice } from "../../rules/log-reads.js";
import { fromMessageRow, MESSAGE_COLUMNS, type MessageRow, prefixBounds } from "../columns.js";
import type { Statements } from "./statements.js";

/** How many ids one walk along the log may cover. */
const WALK_LENGTH = 4096;

const inBothOrders = (where: string): { oldestFirst: string; newestFirst: string } => {
  // Ids are chosen first, from the index alone where there is one, so that no payload is read only to be sorted away.
  const select = (order: string): string => `
    SELECT ${MESSAGE_COLUMNS} FROM messages
    WHERE id IN (SELECT id FROM ${where} AND id > @after AND id <= @through ORDER BY id ${order} LIMIT @limit)
    ORDER BY id ${order}`;
  return { oldestFirst: select("ASC"), newestFirst: select("DESC") };
};
const ON_TOPICS = inBothOrders(
  "messages INDEXED BY messages_by_topic WHERE topic IN (SELECT value FROM json_each(@names))",
);
const UNDER_PREFIX = inBothOrders("messages NOT INDEXED WHERE topic >= @low AND topic < @high");
const BY_ID = `SELECT ${MESSAGE_COLUMNS} FROM messages WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id`;

export function logReads(sql: Statements): LogReads {
  const take = (query: typeof ON_TOPICS, range: Range, parameters: object): Slice => {
    const { after, through, limit } = range;
    const statement = sql.prepare(range.newestFirst ? query.newestFirst : query.oldestFirst).raw();
    const messages: Message[] = [];
    let bytes = 0;
    for (const row of statement.iterate({ after, through, limit, ...parameters })) {
      const message = fromMessageRow(row as MessageRow);
      bytes += weightOf(message);
      if (messages.push(message) === limit || bytes >= range.maxBytes) return { messages, stoppedAt: message.id };
    }
    return { messages, stoppedAt: undefined };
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
    async messagesById(ids) {
      return (sql.prepare(BY_ID).raw().all(JSON.stringify(ids)) as MessageRow[]).map(fromMessageRow);
    },

    async messagesIn(range) {
      const { scope } = range;
      return "names" in scope
        ? take(ON_TOPICS, range, { names: JSON.stringify(scope.names) })
        : walk(range, scope.prefix);
    },

    async topicNames(prefix, limit) {
      const statement = sql.prepare("SELECT name FROM topics WHERE name >= @low AND name < @high LIMIT @limit");
      return statement.pluck().all({ ...prefixBounds(prefix), limit }) as string[];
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
