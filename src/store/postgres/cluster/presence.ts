import { literalPrefixOf } from "../../../model/topics/topics.js";
import type {
  ConnectionRecord,
  Hint,
  ListenerGroup,
  MemberChanges,
  PresenceStore,
  RemoteMembers,
} from "../../store.js";
import type { Queries, Sql } from "../connection/transaction.js";
import { insertRows, replaceRows } from "../rows/bulk.js";

/** Uses the database's clock, since brokers' clocks may differ by more than the entries' ttl. */
const OF_OTHER_LIVE_NODES = "node != $1 AND EXISTS (SELECT FROM nodes WHERE id = node AND lapses_at > now())";
const LISTENER_COLUMNS = "node, group_key, pattern, stem, listener_count";

export function presenceStore(
  reads: Queries,
  write: <Result>(work: (sql: Sql) => Promise<Result>) => Promise<Result>,
  sendHint: (hint: Hint) => void,
): PresenceStore {
  return {
    async announce({ node, isWhole, ttlMs, groups, connections, closedConnections, members }) {
      const outcome = await write(async (sql) => {
        // Their listeners, connections and members go with them.
        sql.send(
          "DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE lapses_at <= now() FOR UPDATE SKIP LOCKED)",
        );
        if (isWhole) {
          sql.send("DELETE FROM nodes WHERE id = $1", node);
          sql.send("INSERT INTO nodes VALUES ($1, now())", node);
        }
        const renew = `UPDATE nodes SET lapses_at = now() + $2 * interval '1 ms', announces_members = $3 WHERE id = $1
          RETURNING EXISTS (SELECT FROM nodes WHERE announces_members)`;
        const areMembersWanted = await sql.value<boolean>(renew, node, ttlMs, members !== undefined);
        if (areMembersWanted === undefined) return { isListed: false, areMembersWanted: false };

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
        replaceRows(sql, "connections", "name", "name, node, record", records);
        if (members?.length) writeMembers(sql, node, members);
        return { isListed: true, areMembersWanted };
      });
      if (!outcome.isListed) return outcome;
      if (groups.length > 0 || isWhole) sendHint({ kind: "presence" });
      if (members?.length) sendHint({ kind: "members", topics: members.map(({ topic }) => topic) });
      return outcome;
    },

    async withdraw(node, graceMs) {
      await write((sql) => {
        if (graceMs === 0) return sql.count("DELETE FROM nodes WHERE id = $1", node);
        sql.send("UPDATE nodes SET lapses_at = now() + $2 * interval '1 ms' WHERE id = $1", node, graceMs);
        sql.send("DELETE FROM listeners WHERE node = $1", node);
        return sql.count("DELETE FROM connections WHERE node = $1", node);
      });
      sendHint({ kind: "presence" });
    },

    async requestMembers(exceptNode) {
      const query =
        "SELECT NOT EXISTS (SELECT FROM nodes WHERE id != $1 AND lapses_at > now() AND NOT announces_members)";
      const allAnnounce = (await reads.value(query, exceptNode)) as boolean;
      if (!allAnnounce) sendHint({ kind: "members", topics: [] });
      return allAnnounce;
    },

    members(exceptNode, topics, knownVersions) {
      return reads.rows<RemoteMembers>(
        `SELECT topic, node, version, CASE WHEN version NOT IN (SELECT unnest($3::text[]))
           THEN ARRAY (SELECT user_name FROM members WHERE node = part.node AND topic = part.topic) END AS users
         FROM member_topics AS part WHERE topic = ANY($2) AND ${OF_OTHER_LIVE_NODES}`,
        exceptNode,
        topics,
        knownVersions,
      );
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
      const records = await reads.column<string>(query, exceptNode, after, limit);
      return records.map((record): ConnectionRecord => JSON.parse(record));
    },
  };
}

function writeMembers(sql: Sql, node: string, changes: readonly MemberChanges[]): void {
  sql.send(
    "DELETE FROM members WHERE node = $1 AND (topic, user_name) IN (SELECT * FROM unnest($2::text[], $3::text[]))",
    node,
    changes.flatMap(({ topic, left }) => left.map(() => topic)),
    changes.flatMap(({ left }) => left),
  );
  const joins = changes.flatMap(({ topic, joined }) => joined.map((user) => [node, topic, user]));
  insertRows(sql, "members", "node, topic, user_name", joins, "ON CONFLICT DO NOTHING");
  const topics = changes.map(({ topic }) => topic);
  sql.send("DELETE FROM member_topics WHERE node = $1 AND topic = ANY($2)", node, topics);
  const versions = changes.flatMap(({ topic, version }) => (version === null ? [] : [[node, topic, version]]));
  insertRows(sql, "member_topics", "node, topic, version", versions);
}

/** The stems of all the patterns that could match a topic. */
function stemsOf(topic: string): string[] {
  return ["", ...[...topic.matchAll(/\./g)].map((dot) => topic.slice(0, dot.index + 1)), topic];
}
