import { expect, onTestFinished, test } from "vitest";
import { PatternSet } from "../../../src/model/topics/topics.js";
import { consumersOf } from "../../../src/rules/consumers/unfinished.js";
import { findLastMark } from "../../../src/rules/retention/mark-search.js";
import { connect } from "../../../src/store/postgres/connection/connect.js";
import { consumerRows } from "../../../src/store/postgres/rows/consumer-rows.js";
import { logReads } from "../../../src/store/postgres/rows/log-reads.js";
import { resumeRows } from "../../../src/store/postgres/rows/resume-rows.js";
import { retentionRows } from "../../../src/store/postgres/rows/retention-rows.js";
import { scheduleReads, scheduleRows } from "../../../src/store/postgres/rows/schedule-rows.js";
import { newSchema, runSql } from "../../support/database.js";

/** Gives a function that runs a read on tables with no statistics, and gives its result and the pages it touched. */
async function setUp(filling: string) {
  const schema = newSchema();
  const database = await connect(schema.db, schema.dbSchema, { dbConnections: 1, dbTimeout: 20_000 });
  onTestFinished(() => database.close());
  await runSql(schema, filling);
  return (read) =>
    database.write("shared", async (session) => {
      let pages = 0;
      const explain = async (text, values) => {
        const [{ Plan }] = await session.value(`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ${text}`, ...values);
        pages += Plan["Shared Hit Blocks"] + Plan["Shared Read Blocks"];
      };
      const measured =
        (method) =>
        async (text, ...values) => {
          await explain(text, values);
          return session[method](text, ...values);
        };
      const sent = [];
      // EXPLAIN ANALYZE carries a write out, so it is not sent again.
      const send = (text, ...values) => void sent.push(explain(text, values));
      const queries = ["rows", "arrays", "column", "value"].map((method) => [method, measured(method)]);
      const result = await read({ ...Object.fromEntries(queries), send });
      await Promise.all(sent);
      return { result, pages };
    });
}

test("counting a stretch of the log by prefix reads only that stretch", async () => {
  const measure = await setUp(`INSERT INTO messages (id, bytes, created_at, topic, payload)
    SELECT id, 1, 1, 't.' || id % 1000, repeat('x', 200) FROM generate_series(1, 50000) AS id`);

  const { result, pages } = await measure((sql) => logReads(sql).countByTopic({ prefix: "t." }, 1000, 2000));

  expect(result.counts).toHaveLength(1000);
  expect(pages).toBeLessThan(100);
});

test("finding a key's first holds does not read its dead letters", async () => {
  const measure = await setUp(`INSERT INTO holds (consumer, message_id, key, state, attempts, lease, is_given_back)
    SELECT 'c', id, 'k', CASE WHEN id > 49998 THEN 'parked' ELSE 'dead' END, 1, 0, 0 FROM generate_series(1, 50000) AS id`);

  const { result, pages } = await measure((sql) => consumerRows(sql, undefined).firstHoldsOfKeys("c", ["k"]));

  expect(result).toMatchObject([{ messageId: 49_999, state: "parked" }]);
  expect(pages).toBeLessThan(100);
});

test("finding a topic's consumers does not read those of other topics", async () => {
  const measure = await setUp(`INSERT INTO consumers (name, record)
    SELECT 'c' || id, json_build_object('name', 'c' || id, 'settings', json_build_object('padding', repeat('x', 500)))
    FROM generate_series(1, 10000) AS id;
    INSERT INTO consumer_patterns SELECT root || id, 'c' || id, translate(root, 't', '') FROM generate_series(1, 10000) AS id, unnest('{t.,*.}'::text[]) AS root`);

  const { result, pages } = await measure((sql) => consumersOf(consumerRows(sql, undefined), ["t.9"]));

  expect(result).toMatchObject([{ name: "c9" }]);
  expect(pages).toBeLessThan(30);
});

test("finding the due, a name, or one user's schedules does not read the others", async () => {
  const measure = await setUp(`INSERT INTO schedules (id, due_at, bytes, user_name, name, record, message, payload)
    SELECT id, 1 + id % 2, 1, CASE WHEN id = 49000 THEN 'bob' ELSE 'ann' END, CASE WHEN id = 49999 THEN 'n' END, '{}', '{}', repeat('x', 200)
    FROM generate_series(1, 50000) AS id`);
  const budget = { limit: 10, maxBytes: 1000 };
  const list = (user, namedOnly) => (sql) =>
    scheduleReads(sql).schedules({ of: { user, namedOnly }, afterId: 0, ...budget });

  for (const [read, firstId] of [
    [(sql) => scheduleRows(sql).dueSchedules(0, 5, budget), 2],
    [(sql) => scheduleRows(sql).schedulesByName([{ user: "ann", name: "n" }]), 49_999],
    [list("ann", false), 1],
    [list("ann", true), 49_999],
    [list("bob", false), 49_000],
  ]) {
    const { result, pages } = await measure(read);
    expect(result[0].id).toBe(firstId);
    expect(pages).toBeLessThan(50);
  }
});

test("a wildcard reader's search for marks does not read those of other topics", async () => {
  const measure = await setUp(`INSERT INTO marks SELECT 'job.' || id || '.done', id, 0, 1, id + 1, 1, 'RETENTION'
    FROM generate_series(1, 30000) AS id; INSERT INTO marks VALUES ('job.0.mine', 1, 0, 1, 1, 1, 'RETENTION')`);
  const query = { after: 0, through: 1e9, since: 0, onlyForced: false };

  for (const [pattern, lastRemovalSeen, throughId] of [
    ["job.*.mine", 0, 1],
    ["*.7.>", 1, 8],
    ["none.>", 1, undefined],
    ["job.>", 0, 30_001],
    ["job.>", 30_000, undefined],
  ]) {
    const { result, pages } = await measure((sql) =>
      findLastMark(retentionRows(sql), new PatternSet([pattern]), { ...query, lastRemovalSeen }),
    );
    expect(result?.throughId).toBe(throughId);
    expect(pages, pattern).toBeLessThan(100);
  }
});

test("a removal does not read other dead letters, nor an eviction other resume records", async () => {
  const measure = await setUp(`INSERT INTO holds (consumer, message_id, state, attempts, lease, is_given_back)
    SELECT 'c', id, 'dead', 1, 0, 0 FROM generate_series(1, 30000) AS id;
    INSERT INTO bookmarks (key, user_name, position, expires_at) SELECT id, 'ann', 0, id FROM generate_series(1, 30000) AS id`);

  for (const work of [
    (sql) => retentionRows(sql).addChecksOfRemoval([29_000, 40_000], 1),
    (sql) => resumeRows(sql).takeResumeRecordsOf("ann", 1e9, 1),
    (sql) => resumeRows(sql).takeResumeRecordsOf("ann", 0, 1),
    (sql) => resumeRows(sql).takeResumeRecordsOf(null, 1e9, 1),
  ])
    expect((await measure(work)).pages).toBeLessThan(50);
});
