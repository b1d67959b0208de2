import { literalPrefixOf } from "../../../model/topics/topics.js";
import type { ConnectionRecord, ListenerGroup, PresenceStore } from "../../store.js";
import type { Sql } from "../connection/transaction.js";
import { insertRows, replacing } from "../rows/bulk.js";
import type { Queries } from "../rows/log-reads.js";

/** Uses the database's clock, since brokers' clocks may differ by more than the entries' ttl. */
const OF_OTHER_LIVE_NODES = "node != $1 AND EXISTS (SELECT FROM nodes WHERE id = node AND lapses_at > now())";
const LISTENER_COLUMNS = "node, group_key, pattern, stem, listener_count";

export function presenceStore(
  reads: Queries,
  write: <Result>(work: (sql: Sql) => Promise<Result>) => Promise<Result>,
  onChange: () => void,
): PresenceStore {
  return {
    async announce({ node, isWhole, ttlMs, groups, connections, closedConnections }) {
      const isListed = await write(async (sql) => {
        // Their listeners and connections go with them.
        sql.send(
          "DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE lapses_at <= now() FOR UPDATE SKIP LOCKED)",
        );
        if (isWhole) {
          sql.send("DELETE FROM nodes WHERE id = $1", node);
          sql.send("INSERT INTO nodes VALUES ($1, now())", node);
        }
        const renew = "UPDATE nodes SET lapses_at = now() + $2 * interval '1 ms' WHERE id = $1";
        if ((await sql.count(renew, node, ttlMs)) === 0) return false;

        const rows = groups
          .filter(({ count }) => count > 0)
          .flatMap(({ key, patterns, count }) =>
            patterns.map((pattern) => [node, key, pattern, literalPrefixOf(pattern), count]),
          );
        sql.send(
          "DELETE FROM listeners WHERE node = $1 AND group_key = ANY($2)",
          node,
          groups.map(({ key }) => key),
        );
        insertRows(sql, "listeners", LISTENER_COLUMNS, rows);
        sql.send("DELETE FROM connections WHERE name = ANY($1)", closedConnections);
        const records = connections.map((connection) => [connection.id, node, JSON.stringify(connection)]);
        insertRows(sql, "connections", "name, node, record", records, replacing("name", "name, node, record"));
        return true;
      });
      if (isListed && (groups.length > 0 || isWhole)) onChange();
      return isListed;
    },

    async withdraw(node) {
      await write((sql) => sql.count("DELETE FROM nodes WHERE id = $1", node));
      onChange();
    },

    async listeners(exceptNode, topics) {
      const stems = new Set(topics.flatMap(stemsOf));
      return reads.rows<ListenerGroup>(
        `SELECT node || group_key AS key, array_agg(pattern) AS patterns, max(listener_count) AS count
         FROM listeners WHERE stem = ANY($2) AND ${OF_OTHER_LIVE_NODES} GROUP BY node, group_key`,
        exceptNode,
        [...stems],
      );
    },

    async connections(exceptNode, after, limit) {
      const query = `SELECT record FROM connections WHERE name > $2 AND ${OF_OTHER_LIVE_NODES} ORDER BY name LIMIT $3`;
      const rows = await reads.arrays<[string]>(query, exceptNode, after, limit);
      return rows.map(([record]): ConnectionRecord => JSON.parse(record));
    },
  };
}

/** The stems of all the patterns that could match a topic. */
function stemsOf(topic: string): string[] {
  return ["", ...[...topic.matchAll(/\./g)].map((dot) => topic.slice(0, dot.index + 1)), topic];
}
