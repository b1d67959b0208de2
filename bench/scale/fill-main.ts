// Writes the rows that publishing would, many times as fast. It is a process of its own because it blocks for long,
// and the benchmark has to go on answering the heartbeats of the servers that are already up.
import Database from "better-sqlite3";
import { nextInputJson, TOPIC } from "../load/events.js";
import { type Preload, SCATTER } from "./preloaded.js";

const DAY_MS = 86_400_000;

const [path, preloadJson] = process.argv.slice(2) as [string, string];
const { prefix, topics, messages, schedules = 0 }: Preload = JSON.parse(preloadJson);
const payload = JSON.stringify(JSON.parse(nextInputJson()).payload);
const bytes = Buffer.byteLength(payload);
const now = Date.now();

const db = new Database(path);
// Without this, the journal cannot be turned off.
db.unsafeMode();
db.exec("PRAGMA journal_mode = OFF; PRAGMA cache_size = -65536; BEGIN");
const head = db.prepare("SELECT head FROM log").pluck().get();
db.prepare(
  `WITH RECURSIVE numbers(n) AS (SELECT 0 WHERE ${messages} > 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < ${messages})
   INSERT INTO messages (id, topic, bytes, created_at, payload)
   SELECT ${head} + n + 1, printf('%s.%08x', ?, n % ${topics} * ${SCATTER} % ${2 ** 32}), ${bytes}, ${now}, ? FROM numbers`,
).run(prefix, payload);
if (schedules > 0) {
  db.prepare(
    `WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${schedules})
     INSERT INTO schedules (id, user_name, due_at, bytes, record, message, payload)
     SELECT n, '', ${now + DAY_MS} + n, ${bytes}, ?, ?, ? FROM numbers`,
  ).run(JSON.stringify({ createdAt: now, timing: { after: DAY_MS } }), JSON.stringify({ topic: TOPIC }), payload);
  db.exec(
    `UPDATE log SET last_schedule_id = ${schedules}, pending_schedules = ${schedules}, schedules_due_at = ${now + DAY_MS + 1}`,
  );
}
db.exec(
  `INSERT INTO topics (name, created_id, last_message_id, message_count, bytes, sweep_at)
   SELECT topic, min(id), max(id), count(*), count(*) * ${bytes}, ${now + DAY_MS} FROM messages GROUP BY topic;
   UPDATE log SET head = head + ${messages}, last_created_at = ${now},
     message_count = ${messages}, message_bytes = ${messages * bytes}, topic_count = (SELECT count(*) FROM topics);
   COMMIT;
   PRAGMA journal_mode = WAL`,
);
db.close();
