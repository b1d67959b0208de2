import { setImmediate as nextTurn } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import Database from "better-sqlite3";
import { type Event, TOPIC } from "../load/events.js";
import type { ConnectionPool } from "../load/pool.js";
import type { Driver } from "./driver.js";

const INSERT = "INSERT INTO messages (id, topic, bytes, created_at, payload) VALUES (?, ?, ?, ?, ?)";
const PAGE = "SELECT id, topic, payload, created_at FROM messages WHERE topic = ? AND id > ? ORDER BY id LIMIT 1000";
/** As wide as Tailwater's ids, which take room in each row and index entry. */
const FIRST_ID = Date.now() * 1000;

/** The limit: Tailwater's table, indexes and durability, with no network, protocol or rules. It runs in this process. */
export function sqliteDriver(pool: ConnectionPool): Driver {
  const db = pool.open((url) => new Database(fileURLToPath(url), { fileMustExist: true }));
  db.exec(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 4000",
  );
  const unsupported = (): Promise<never> => Promise.reject(new Error("Bare SQLite only inserts and reads."));
  return {
    async publisher() {
      const insert = db.prepare(INSERT);
      const waiting: Event[] = [];
      let storedId = FIRST_ID;
      let commit: Promise<void> | undefined;
      // All that is in flight goes into one commit, which is the best that grouping can do.
      const store = db.transaction(() => {
        commit = undefined;
        const now = Date.now();
        for (const { payloadBytes, payloadJson } of waiting.splice(0))
          insert.run(++storedId, TOPIC, payloadBytes, now, payloadJson);
      });
      function publishBatch(events: Event[]): Promise<number> {
        const id = storedId + waiting.push(...events);
        commit ??= nextTurn().then(() => store.immediate());
        return commit.then(() => id);
      }
      return { publish: (event) => publishBatch([event]), publishBatch };
    },

    async replayer(lastId) {
      const page = db.prepare<[string, number], [number]>(PAGE).raw();
      return async (onMessage) => {
        for (let position = 0; position < lastId; await nextTurn()) {
          const rows = page.all(TOPIC, position);
          for (const [id] of rows) onMessage(id);
          position = rows.at(-1)?.[0] ?? lastId;
        }
      };
    },

    subscribe: unsupported,
    consumers: unsupported,
  };
}
