import type { Database } from "better-sqlite3";

/** Step N takes a file from format N - 1 to N. A step never changes once it is on main. */
const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE log (
    only_row INTEGER PRIMARY KEY CHECK (only_row = 1),
    head INTEGER NOT NULL,
    last_created_at INTEGER NOT NULL
  ) STRICT;
  INSERT INTO log VALUES (1, 0, 0);

  -- The open run has no last_id.
  CREATE TABLE runs (first_id INTEGER PRIMARY KEY, last_id INTEGER) STRICT;

  -- The payload comes last, so that the other columns are read without following its overflow pages.
  CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    topic TEXT NOT NULL,
    key TEXT,
    content_type TEXT,
    bytes INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    headers TEXT,
    payload TEXT NOT NULL
  ) STRICT;
  CREATE INDEX messages_by_topic ON messages (topic);

  CREATE TABLE topics (
    name TEXT PRIMARY KEY,
    last_message_id INTEGER NOT NULL,
    message_count INTEGER NOT NULL,
    bytes INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE dedupe_keys (
    digest TEXT PRIMARY KEY,
    message_id INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX dedupe_keys_by_expiry ON dedupe_keys (expires_at);

  CREATE TABLE bookmarks (
    key TEXT PRIMARY KEY,
    user_name TEXT,
    position INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX bookmarks_by_user ON bookmarks (user_name, expires_at);
  `,
  `
  ALTER TABLE log ADD COLUMN last_ack INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE messages ADD COLUMN owner TEXT;
  ALTER TABLE messages ADD COLUMN acked_at INTEGER;
  ALTER TABLE messages ADD COLUMN acked_by TEXT;
  ALTER TABLE messages ADD COLUMN ack_digest TEXT;
  CREATE INDEX messages_by_key ON messages (key) WHERE key IS NOT NULL;

  CREATE TABLE consumers (name TEXT PRIMARY KEY, idle_at INTEGER, record TEXT NOT NULL) STRICT;
  CREATE INDEX consumers_by_idle_time ON consumers (idle_at) WHERE idle_at IS NOT NULL;

  CREATE TABLE holds (
    consumer TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    key TEXT,
    state TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    lease INTEGER NOT NULL,
    is_given_back INTEGER NOT NULL,
    due_at INTEGER,
    reason TEXT,
    failed_at INTEGER,
    PRIMARY KEY (consumer, message_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX holds_by_state ON holds (consumer, state);
  CREATE INDEX holds_by_due_time ON holds (consumer, due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX holds_by_key ON holds (consumer, key, state) WHERE key IS NOT NULL;
  `,
  `
  ALTER TABLE log ADD COLUMN last_close INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN last_removal INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN removed_through INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN policy_revision TEXT;
  ALTER TABLE log ADD COLUMN rescan_after TEXT;
  ALTER TABLE bookmarks ADD COLUMN told INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE bookmarks ADD COLUMN pin INTEGER NOT NULL DEFAULT 0;

  ALTER TABLE messages ADD COLUMN closes_topic INTEGER;
  ALTER TABLE messages ADD COLUMN is_superseded INTEGER;
  CREATE INDEX messages_by_expiry ON messages (expires_at) WHERE expires_at IS NOT NULL;
  CREATE INDEX messages_by_version ON messages (topic, key, owner) WHERE key IS NOT NULL;

  ALTER TABLE topics ADD COLUMN created_id INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN closed_at INTEGER;
  ALTER TABLE topics ADD COLUMN close_number INTEGER;
  ALTER TABLE topics ADD COLUMN sweep_at INTEGER;
  ALTER TABLE topics ADD COLUMN swept_through INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN compacted_through INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN deleting_through INTEGER;
  UPDATE topics SET sweep_at = 0, created_id = coalesce((SELECT min(id) FROM messages WHERE topic = name), 1);
  CREATE INDEX topics_by_sweep_time ON topics (sweep_at) WHERE sweep_at IS NOT NULL;

  CREATE TABLE policies (pattern TEXT PRIMARY KEY, settings TEXT NOT NULL) STRICT, WITHOUT ROWID;

  CREATE TABLE marks (
    topic TEXT NOT NULL,
    removal INTEGER NOT NULL,
    is_forced INTEGER NOT NULL,
    from_id INTEGER NOT NULL,
    through_id INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (topic, removal, is_forced)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX marks_by_reach ON marks (through_id);
  CREATE INDEX marks_by_removal ON marks (removal);
  CREATE INDEX folded_marks ON marks (from_id) WHERE from_id = 0;
  `,
  `
  DROP INDEX holds_by_state;
  CREATE INDEX holds_by_state ON holds (consumer, state) WHERE state != 'leased';
  `,
  `
  ALTER TABLE messages ADD COLUMN requester TEXT;
  ALTER TABLE consumers ADD COLUMN user_name TEXT;
  CREATE INDEX consumers_by_user ON consumers (user_name) WHERE user_name IS NOT NULL;
  `,
  `
  CREATE TABLE unconfirmed_answers (
    first_id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    answer_count INTEGER NOT NULL,
    connection_name TEXT NOT NULL,
    user_name TEXT,
    keys TEXT NOT NULL,
    answers TEXT NOT NULL
  ) STRICT;
  `,
  `
  ALTER TABLE log ADD COLUMN applying_until INTEGER;
  ALTER TABLE log ADD COLUMN last_schedule_id INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN pending_schedules INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN schedules_due_at INTEGER;

  CREATE TABLE schedules (
    id INTEGER PRIMARY KEY,
    user_name TEXT NOT NULL,
    name TEXT,
    due_at INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    record TEXT NOT NULL,
    message TEXT NOT NULL,
    payload TEXT NOT NULL
  ) STRICT;
  CREATE UNIQUE INDEX schedules_by_name ON schedules (user_name, name) WHERE name IS NOT NULL;
  CREATE INDEX schedules_by_user ON schedules (user_name);
  CREATE INDEX named_schedules_by_user ON schedules (user_name) WHERE name IS NOT NULL;
  CREATE INDEX schedules_by_due_time ON schedules (due_at);

  CREATE TABLE schedule_counts (user_name TEXT PRIMARY KEY, schedule_count INTEGER NOT NULL) STRICT, WITHOUT ROWID;

  ALTER TABLE holds ADD COLUMN worker_user TEXT;
  ALTER TABLE holds ADD COLUMN worker_connection TEXT;
  ALTER TABLE holds ADD COLUMN suspicion TEXT;
  ALTER TABLE holds ADD COLUMN excused_count INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE holds ADD COLUMN retry_at INTEGER;
  UPDATE holds SET retry_at = due_at WHERE state = 'delayed';

  CREATE TABLE consumer_prefixes (prefix TEXT, consumer TEXT, PRIMARY KEY (prefix, consumer)) STRICT, WITHOUT ROWID;
  CREATE INDEX prefixes_by_consumer ON consumer_prefixes (consumer);
  -- What stands before each pattern's first wildcard.
  INSERT INTO consumer_prefixes
    SELECT DISTINCT substr(value, 1, max(instr(replace(value, '>', '*') || '.*', '*') - 2, 0)), name
    FROM consumers, json_each(record, '$.settings.topics');

  ALTER TABLE messages ADD COLUMN ahead_ms INTEGER;
  ALTER TABLE log ADD COLUMN lost_after INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN lost_through INTEGER NOT NULL DEFAULT 0;

  ALTER TABLE log ADD COLUMN last_access_change INTEGER NOT NULL DEFAULT 0;

  CREATE TABLE revocations (
    target TEXT PRIMARY KEY,
    revoked_at INTEGER NOT NULL,
    revoked_by TEXT,
    expires_at INTEGER
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX revocations_by_expiry ON revocations (expires_at) WHERE expires_at IS NOT NULL;
  `,
  `
  ALTER TABLE log ADD COLUMN types_revision TEXT;
  CREATE TABLE event_types (revision TEXT PRIMARY KEY, sdl TEXT NOT NULL) STRICT;

  CREATE TABLE producers (
    key TEXT PRIMARY KEY,
    answered_number INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    stretches TEXT NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX producers_by_expiry ON producers (expires_at);

  CREATE INDEX holds_by_message ON holds (message_id) WHERE state != 'leased' AND state != 'blocked';
  CREATE TABLE hold_checks (
    consumer TEXT,
    message_id INTEGER,
    removal INTEGER,
    PRIMARY KEY (consumer, message_id, removal)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO hold_checks SELECT consumer, message_id, 0 FROM holds
    WHERE state != 'leased' AND state != 'blocked' AND NOT EXISTS (SELECT 1 FROM messages WHERE id = message_id);

  DROP TABLE consumer_prefixes;
  CREATE TABLE consumer_patterns (
    pattern TEXT,
    consumer TEXT,
    shape TEXT NOT NULL,
    PRIMARY KEY (pattern, consumer)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX patterns_by_consumer ON consumer_patterns (consumer);
  CREATE INDEX patterns_by_shape ON consumer_patterns (shape);
  -- A shape is a pattern's dots and wildcards, which are gathered one character at a time.
  WITH RECURSIVE walk(pattern, consumer, shape, rest) AS (
    SELECT DISTINCT value, name, '', value FROM consumers, json_each(record, '$.settings.topics')
    UNION ALL
    SELECT pattern, consumer, shape || iif(rest GLOB '[.*>]*', substr(rest, 1, 1), ''), substr(rest, 2)
    FROM walk WHERE rest != '')
  INSERT INTO consumer_patterns SELECT pattern, consumer, shape FROM walk WHERE rest = '';

  -- A topic without its first one, two or three segments, for patterns with a wildcard there.
  CREATE INDEX marks_by_rest_1 ON marks (
    substr(topic, instr(topic || '.', '.') + 1))
    WHERE topic LIKE '%.%';
  CREATE INDEX marks_by_rest_2 ON marks (
    substr(substr(topic, instr(topic || '.', '.') + 1), instr(substr(topic, instr(topic || '.', '.') + 1) || '.', '.') + 1))
    WHERE topic LIKE '%.%.%';
  CREATE INDEX marks_by_rest_3 ON marks (
    substr(substr(substr(topic, instr(topic || '.', '.') + 1), instr(substr(topic, instr(topic || '.', '.') + 1) || '.', '.') + 1), instr(substr(substr(topic, instr(topic || '.', '.') + 1), instr(substr(topic, instr(topic || '.', '.') + 1) || '.', '.') + 1) || '.', '.') + 1))
    WHERE topic LIKE '%.%.%.%';

  CREATE TABLE rescans (pattern TEXT PRIMARY KEY, after_name TEXT NOT NULL) STRICT, WITHOUT ROWID;
  INSERT INTO rescans SELECT '', rescan_after FROM log WHERE rescan_after IS NOT NULL;
  ALTER TABLE log DROP COLUMN rescan_after;

  ALTER TABLE log ADD COLUMN topic_count INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN message_count INTEGER NOT NULL DEFAULT 0;
  UPDATE log SET (topic_count, message_count) = (SELECT count(*), coalesce(sum(topics.message_count), 0) FROM topics);

  CREATE INDEX bookmarks_by_expiry ON bookmarks (expires_at);
  CREATE TABLE bookmark_counts (user_name TEXT PRIMARY KEY, bookmark_count INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  INSERT INTO bookmark_counts SELECT coalesce(user_name, ''), count(*) FROM bookmarks GROUP BY 1;
  CREATE TABLE evicted_bookmarks (
    user_name TEXT,
    bucket TEXT,
    expires_at INTEGER,
    position INTEGER NOT NULL,
    fingerprints TEXT NOT NULL,
    PRIMARY KEY (user_name, bucket, expires_at)
  ) STRICT;
  CREATE INDEX evicted_bookmarks_by_expiry ON evicted_bookmarks (expires_at);
  `,
  `
  ALTER TABLE log ADD COLUMN message_bytes INTEGER NOT NULL DEFAULT 0;
  UPDATE log SET message_bytes = (SELECT coalesce(sum(bytes), 0) FROM topics);
  -- Which file a broker is writing, if Litestream replicates it.
  ALTER TABLE log ADD COLUMN open_file TEXT;
  `,
];

export const FORMAT_VERSION = MIGRATIONS.length;

export function formatVersionOf(db: Database): number {
  return db.pragma("user_version", { simple: true }) as number;
}

/** All steps commit together, so an interrupted upgrade leaves the old format. */
export function migrate(db: Database): void {
  const steps = MIGRATIONS.slice(formatVersionOf(db));
  if (steps.length === 0) return;
  db.transaction(() => {
    for (const step of steps) db.exec(step);
    db.pragma(`user_version = ${FORMAT_VERSION}`);
  }).immediate();
}
