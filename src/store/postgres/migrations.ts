/**
 * Step N takes a schema from format N - 1 to N. A step never changes once it is on main. Every table and column of the
 * SQLite format is here under the same name, which is what `copy` goes by.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE log (
    only_row bigint PRIMARY KEY CHECK (only_row = 1),
    head bigint NOT NULL,
    last_created_at bigint NOT NULL,
    last_ack bigint NOT NULL,
    -- Of the database, when the open run of ids began.
    incarnation text
  ) WITH (fillfactor = 10);
  INSERT INTO log VALUES (1, 0, 0, 0);

  -- The open run has no last_id.
  CREATE TABLE runs (first_id bigint PRIMARY KEY, last_id bigint);

  CREATE TABLE messages (
    id bigint PRIMARY KEY,
    bytes bigint NOT NULL,
    created_at bigint NOT NULL,
    expires_at bigint,
    acked_at bigint,
    ack_number bigint,
    topic text COLLATE "C" NOT NULL,
    key text COLLATE "C",
    content_type text,
    owner text COLLATE "C",
    acked_by text,
    ack_digest text,
    headers text,
    payload text NOT NULL
  );
  CREATE INDEX messages_by_topic ON messages (topic, id);
  -- A key can be longer than an index entry may be.
  CREATE INDEX messages_by_key ON messages (hashtextextended(key, 0), id) WHERE key IS NOT NULL;
  CREATE INDEX messages_by_ack ON messages (ack_number) WHERE ack_number IS NOT NULL;

  CREATE TABLE topics (
    name text COLLATE "C" PRIMARY KEY,
    last_message_id bigint NOT NULL,
    message_count bigint NOT NULL,
    bytes bigint NOT NULL
  ) WITH (fillfactor = 70);

  CREATE TABLE dedupe_keys (digest text COLLATE "C" PRIMARY KEY, message_id bigint NOT NULL, expires_at bigint NOT NULL);
  CREATE INDEX dedupe_keys_by_expiry ON dedupe_keys (expires_at);

  CREATE TABLE bookmarks (
    key text COLLATE "C" PRIMARY KEY,
    user_name text COLLATE "C",
    position bigint NOT NULL,
    expires_at bigint NOT NULL
  );
  CREATE INDEX bookmarks_by_expiry ON bookmarks (expires_at);

  CREATE TABLE consumers (
    name text COLLATE "C" PRIMARY KEY,
    idle_at bigint,
    revision bigint NOT NULL DEFAULT 0,
    record text NOT NULL
  ) WITH (fillfactor = 50);

  CREATE TABLE holds (
    consumer text COLLATE "C",
    message_id bigint,
    key text COLLATE "C",
    state text COLLATE "C" NOT NULL,
    attempts bigint NOT NULL,
    lease bigint NOT NULL,
    is_given_back bigint NOT NULL,
    due_at bigint,
    reason text,
    failed_at bigint,
    PRIMARY KEY (consumer, message_id)
  ) WITH (autovacuum_vacuum_scale_factor = 0.02);
  CREATE INDEX holds_by_state ON holds (state, consumer, message_id);
  CREATE INDEX holds_by_due_time ON holds (consumer, due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX holds_by_key ON holds (consumer, hashtextextended(key, 0), state, message_id) WHERE key IS NOT NULL;
  `,
  `
  ALTER TABLE log ADD COLUMN last_close bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN last_removal bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN removed_through bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN policy_revision text;
  ALTER TABLE log ADD COLUMN rescan_after text;
  ALTER TABLE bookmarks ADD COLUMN told bigint NOT NULL DEFAULT 0;
  ALTER TABLE bookmarks ADD COLUMN pin bigint NOT NULL DEFAULT 0;

  ALTER TABLE messages ADD COLUMN closes_topic bigint;
  ALTER TABLE messages ADD COLUMN is_superseded bigint;
  CREATE INDEX messages_by_expiry ON messages (expires_at) WHERE expires_at IS NOT NULL;
  CREATE INDEX messages_by_version
    ON messages (hashtextextended(topic || E'\\n' || key || E'\\n' || coalesce(owner, ''), 0), id) WHERE key IS NOT NULL;

  ALTER TABLE topics ADD COLUMN created_id bigint NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN closed_at bigint;
  ALTER TABLE topics ADD COLUMN close_number bigint;
  ALTER TABLE topics ADD COLUMN sweep_at bigint;
  ALTER TABLE topics ADD COLUMN swept_through bigint NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN compacted_through bigint NOT NULL DEFAULT 0;
  ALTER TABLE topics ADD COLUMN deleting_through bigint;
  UPDATE topics SET sweep_at = 0, created_id = coalesce((SELECT min(id) FROM messages WHERE topic = name), 1);
  CREATE INDEX topics_by_sweep_time ON topics (sweep_at) WHERE sweep_at IS NOT NULL;
  CREATE INDEX topics_by_close ON topics (close_number) WHERE close_number IS NOT NULL;

  CREATE TABLE policies (pattern text COLLATE "C" PRIMARY KEY, settings text NOT NULL);

  CREATE TABLE marks (
    topic text COLLATE "C" NOT NULL,
    removal bigint NOT NULL,
    is_forced bigint NOT NULL,
    from_id bigint NOT NULL,
    through_id bigint NOT NULL,
    created_at bigint NOT NULL,
    reason text NOT NULL,
    PRIMARY KEY (topic, removal, is_forced)
  );
  CREATE INDEX marks_by_reach ON marks (through_id);
  CREATE INDEX marks_by_removal ON marks (removal);
  CREATE INDEX folded_marks ON marks (from_id) WHERE from_id = 0;

  -- Presence. Brokers write it again if it is lost, so it need not reach the WAL.
  CREATE UNLOGGED TABLE nodes (id text COLLATE "C" PRIMARY KEY, lapses_at timestamptz NOT NULL);
  CREATE UNLOGGED TABLE listeners (
    node text COLLATE "C" NOT NULL REFERENCES nodes ON DELETE CASCADE,
    group_key text COLLATE "C" NOT NULL,
    pattern text COLLATE "C" NOT NULL,
    stem text COLLATE "C" NOT NULL,
    listener_count bigint NOT NULL,
    PRIMARY KEY (node, group_key, pattern)
  );
  CREATE INDEX listeners_by_stem ON listeners (stem);
  CREATE UNLOGGED TABLE connections (
    name text COLLATE "C" PRIMARY KEY,
    node text COLLATE "C" NOT NULL REFERENCES nodes ON DELETE CASCADE,
    record text NOT NULL
  );
  CREATE INDEX connections_by_node ON connections (node);
  `,
  `
  -- A topic can be deleted as soon as it closes, before other brokers have seen that it did.
  CREATE TABLE closings (close_number bigint PRIMARY KEY, name text COLLATE "C" NOT NULL, last_message_id bigint NOT NULL);
  DROP INDEX topics_by_close;
  `,
  `
  ALTER TABLE messages ADD COLUMN requester text;
  ALTER TABLE consumers ADD COLUMN user_name text COLLATE "C";
  CREATE INDEX consumers_by_user ON consumers (user_name) WHERE user_name IS NOT NULL;
  CREATE INDEX bookmarks_by_user ON bookmarks (user_name, expires_at) WHERE user_name IS NOT NULL;
  `,
  `
  CREATE TABLE unconfirmed_answers (
    first_id bigint PRIMARY KEY,
    created_at bigint NOT NULL,
    answer_count bigint NOT NULL,
    connection_name text NOT NULL,
    user_name text,
    keys text COLLATE "C" NOT NULL,
    answers text NOT NULL
  );
  -- The newest row of unconfirmed_answers that has each key.
  CREATE TABLE unconfirmed_keys (key text COLLATE "C" PRIMARY KEY, first_id bigint NOT NULL);
  `,
  `
  ALTER TABLE log ADD COLUMN applying_until bigint;
  ALTER TABLE log ADD COLUMN last_schedule_id bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN pending_schedules bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN schedules_due_at bigint;

  CREATE TABLE schedules (
    id bigint PRIMARY KEY,
    due_at bigint NOT NULL,
    bytes bigint NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    name text COLLATE "C",
    record text NOT NULL,
    message text NOT NULL,
    payload text NOT NULL
  ) WITH (autovacuum_vacuum_scale_factor = 0.02);
  CREATE UNIQUE INDEX schedules_by_name ON schedules (user_name, name) WHERE name IS NOT NULL;
  CREATE INDEX schedules_by_user ON schedules (user_name, id);
  CREATE INDEX named_schedules_by_user ON schedules (user_name, id) WHERE name IS NOT NULL;
  CREATE INDEX schedules_by_due_time ON schedules (due_at, id);

  CREATE TABLE schedule_counts (user_name text COLLATE "C" PRIMARY KEY, schedule_count bigint NOT NULL);

  -- A table in a publication cannot be updated without a replica identity. FULL also suits a subscriber whose copy of
  -- the table has no key yet.
  ALTER TABLE tailwater_format ADD PRIMARY KEY (version), REPLICA IDENTITY FULL;

  ALTER TABLE holds ADD COLUMN worker_user text;
  ALTER TABLE holds ADD COLUMN worker_connection text;
  ALTER TABLE holds ADD COLUMN suspicion text;
  ALTER TABLE holds ADD COLUMN excused_count bigint NOT NULL DEFAULT 0;
  ALTER TABLE holds ADD COLUMN retry_at bigint;
  UPDATE holds SET retry_at = due_at WHERE state = 'delayed';

  CREATE TABLE consumer_prefixes (prefix text COLLATE "C", consumer text COLLATE "C", PRIMARY KEY (prefix, consumer));
  CREATE INDEX prefixes_by_consumer ON consumer_prefixes (consumer);
  -- What stands before each pattern's first wildcard. A record's topics are cut out before they are parsed, since
  -- Postgres refuses some escapes that its user's name may have.
  INSERT INTO consumer_prefixes
    SELECT DISTINCT regexp_replace(pattern, '(^|[.])[*>].*$', ''), name
    FROM consumers, json_array_elements_text(
      substring(record FROM $$"topics":(\\[(?:"(?:[^"\\\\]|\\\\.)*",?)*\\])$$)::json) AS pattern;

  ALTER TABLE messages ADD COLUMN ahead_ms bigint;
  ALTER TABLE log ADD COLUMN lost_after bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN lost_through bigint NOT NULL DEFAULT 0;
  -- An upgrade by way of a dump is not taken for a restore.
  UPDATE log SET incarnation = NULL;

  ALTER TABLE log ADD COLUMN last_access_change bigint NOT NULL DEFAULT 0;
  CREATE TABLE access_changes (change_number bigint PRIMARY KEY, change text NOT NULL);

  CREATE TABLE revocations (
    target text COLLATE "C" PRIMARY KEY,
    revoked_at bigint NOT NULL,
    revoked_by text,
    expires_at bigint
  );
  CREATE INDEX revocations_by_expiry ON revocations (expires_at) WHERE expires_at IS NOT NULL;

  ALTER TABLE nodes ADD COLUMN announces_members boolean NOT NULL DEFAULT false;
  CREATE UNLOGGED TABLE members (
    node text COLLATE "C" NOT NULL REFERENCES nodes ON DELETE CASCADE,
    topic text COLLATE "C" NOT NULL,
    user_name text COLLATE "C" NOT NULL,
    PRIMARY KEY (node, topic, user_name)
  );
  CREATE UNLOGGED TABLE member_topics (
    node text COLLATE "C" NOT NULL REFERENCES nodes ON DELETE CASCADE,
    topic text COLLATE "C" NOT NULL,
    version text COLLATE "C" NOT NULL,
    PRIMARY KEY (node, topic)
  );
  CREATE INDEX member_topics_by_topic ON member_topics (topic);
  `,
  `
  ALTER TABLE log ADD COLUMN types_revision text;
  CREATE TABLE event_types (revision text PRIMARY KEY, sdl text NOT NULL);

  CREATE TABLE producers (
    key text COLLATE "C" PRIMARY KEY,
    answered_number bigint NOT NULL,
    expires_at bigint NOT NULL,
    stretches text NOT NULL
  ) WITH (fillfactor = 70);
  CREATE INDEX producers_by_expiry ON producers (expires_at);

  -- Seals the messages that a notification carries.
  ALTER TABLE log ADD COLUMN hint_secret text;

  CREATE INDEX holds_by_message ON holds (message_id) WHERE state != 'leased' AND state != 'blocked';
  CREATE TABLE hold_checks (
    consumer text COLLATE "C",
    message_id bigint,
    removal bigint,
    PRIMARY KEY (consumer, message_id, removal)
  );
  INSERT INTO hold_checks SELECT consumer, message_id, 0 FROM holds
    WHERE state != 'leased' AND state != 'blocked' AND NOT EXISTS (SELECT FROM messages WHERE id = message_id);

  CREATE INDEX consumers_by_idle_time ON consumers (idle_at) WHERE idle_at IS NOT NULL;
  DROP TABLE consumer_prefixes;
  CREATE TABLE consumer_patterns (
    pattern text COLLATE "C",
    consumer text COLLATE "C",
    shape text COLLATE "C" NOT NULL,
    PRIMARY KEY (pattern, consumer)
  );
  CREATE INDEX patterns_by_consumer ON consumer_patterns (consumer);
  CREATE INDEX patterns_by_shape ON consumer_patterns (shape);
  INSERT INTO consumer_patterns
    SELECT DISTINCT pattern, name, regexp_replace(pattern, '[^.*>]', '', 'g')
    FROM consumers, json_array_elements_text(
      substring(record FROM $$"topics":(\\[(?:"(?:[^"\\\\]|\\\\.)*",?)*\\])$$)::json) AS pattern;

  -- A topic without its first one, two or three segments, for patterns with a wildcard there.
  CREATE INDEX marks_by_rest_1 ON marks (
    substr(topic, strpos(topic || '.', '.') + 1))
    WHERE topic LIKE '%.%';
  CREATE INDEX marks_by_rest_2 ON marks (
    substr(substr(topic, strpos(topic || '.', '.') + 1), strpos(substr(topic, strpos(topic || '.', '.') + 1) || '.', '.') + 1))
    WHERE topic LIKE '%.%.%';
  CREATE INDEX marks_by_rest_3 ON marks (
    substr(substr(substr(topic, strpos(topic || '.', '.') + 1), strpos(substr(topic, strpos(topic || '.', '.') + 1) || '.', '.') + 1), strpos(substr(substr(topic, strpos(topic || '.', '.') + 1), strpos(substr(topic, strpos(topic || '.', '.') + 1) || '.', '.') + 1) || '.', '.') + 1))
    WHERE topic LIKE '%.%.%.%';

  CREATE TABLE rescans (pattern text COLLATE "C" PRIMARY KEY, after_name text COLLATE "C" NOT NULL);
  INSERT INTO rescans SELECT '', rescan_after FROM log WHERE rescan_after IS NOT NULL;
  ALTER TABLE log DROP COLUMN rescan_after;

  ALTER TABLE log ADD COLUMN topic_count bigint NOT NULL DEFAULT 0;
  ALTER TABLE log ADD COLUMN message_count bigint NOT NULL DEFAULT 0;
  UPDATE log SET (topic_count, message_count) = (SELECT count(*), coalesce(sum(topics.message_count), 0) FROM topics);

  DROP INDEX bookmarks_by_user;
  CREATE INDEX bookmarks_by_user ON bookmarks (coalesce(user_name, ''), expires_at);
  CREATE TABLE bookmark_counts (user_name text COLLATE "C" PRIMARY KEY, bookmark_count bigint NOT NULL);
  INSERT INTO bookmark_counts SELECT coalesce(user_name, ''), count(*) FROM bookmarks GROUP BY 1;
  CREATE TABLE evicted_bookmarks (
    user_name text COLLATE "C",
    bucket text COLLATE "C",
    expires_at bigint,
    position bigint NOT NULL,
    fingerprints text NOT NULL,
    PRIMARY KEY (user_name, bucket, expires_at)
  );
  CREATE INDEX evicted_bookmarks_by_expiry ON evicted_bookmarks (expires_at);
  `,
  `
  ALTER TABLE log ADD COLUMN message_bytes bigint NOT NULL DEFAULT 0;
  UPDATE log SET message_bytes = (SELECT coalesce(sum(bytes), 0) FROM topics);

  -- Running nodes of every later version rely on this function and its error code.
  CREATE FUNCTION check_format(known integer) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE stored integer;
  BEGIN
    SELECT version INTO STRICT stored FROM tailwater_format;
    IF stored != known THEN
      RAISE 'the schema has format %, and this node has %', stored, known USING ERRCODE = 'TW001', DETAIL = stored;
    END IF;
  END $$;

  -- Earlier nodes do not call it. Their writes are known by their application_name, and they take this code for an outage.
  CREATE FUNCTION refuse_old_node() RETURNS trigger LANGUAGE plpgsql AS $$
  BEGIN
    RAISE 'the schema has been upgraded, so this node must be too' USING ERRCODE = 'read_only_sql_transaction';
  END $$;
  DO $$
  DECLARE target text;
  BEGIN
    FOREACH target IN ARRAY ARRAY[
      'log', 'runs', 'messages', 'topics', 'dedupe_keys', 'bookmarks', 'consumers', 'holds', 'policies', 'marks',
      'closings', 'nodes', 'listeners', 'connections'
    ] LOOP
      EXECUTE format($sql$CREATE TRIGGER refuse_old_node BEFORE INSERT OR UPDATE OR DELETE ON %I
        WHEN (current_setting('application_name') ~ '^tailwater_[0-9a-f]{16}$')
        EXECUTE FUNCTION refuse_old_node()$sql$, target);
    END LOOP;
  END $$;
  `,
];

export const FORMAT_VERSION = MIGRATIONS.length;

/** Nodes of this format and later check it in each transaction. */
export const FIRST_CHECKED_FORMAT = 8;
