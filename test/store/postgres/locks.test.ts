import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { newSchema } from "../../support/database.js";
import { eventually } from "../../support/eventually.js";
import { lockWaiters, pull, putConsumer, spawnNodes } from "../../support/postgres/cluster.js";
import { COMMIT, startPostgresProxy } from "../../support/postgres/proxy.js";
import { allPages, history, idsOf, messages, messagesOf, payloadsOf } from "../../support/reading.js";

const MARK = "the held message";

/** The first node reaches Postgres through a proxy. */
async function setUp(settings = {}, others = [{}]) {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const nodes = await spawnNodes({ ...database, ...settings }, [{ db: proxy.db }, ...others]);
  return { database, proxy, nodes };
}

test("while one node's COMMIT is held back nothing overtakes it, and no reader on any node skips a message", async () => {
  const { database, proxy, nodes } = await setUp({ dbTimeout: "1m" }, [{}, {}]);
  const sockets = nodes.map((node) => node.connect());
  const readers = sockets.map((socket) => messages(socket, { lastMessageId: "0" }));
  const publishEverywhere = () =>
    Promise.all(sockets.flatMap((socket) => Array.from({ length: 40 }, () => socket.publish({ topic: "t" }))));
  const published = await publishEverywhere();

  for (const _ of [1, 2, 3]) {
    const head = await nodes[1].http.run("{ head }");
    const holding = proxy.holdAt(COMMIT, MARK);
    const held = sockets[0].publish({ topic: "t", payload: MARK });
    const link = await holding;
    const later = publishEverywhere();
    await eventually(() => lockWaiters(database)).toBe(2);
    expect(await history(nodes[1].http, { lastMessageId: head })).toMatchObject({ head, messages: [] });
    link.release();
    published.push(await held, ...(await later), ...(await publishEverywhere()));
  }

  published.sort();
  expect(new Set(published).size).toBe(published.length);
  for (const reader of readers) expect(idsOf(await reader.take(published.length))).toEqual(published);
  expect(idsOf(messagesOf(await allPages(nodes[2].http)))).toEqual(published);
});

test("a node that is killed while it holds the log's lock frees it, and its message is never seen", async () => {
  const { database, proxy, nodes } = await setUp({ dbTimeout: "1m" });
  const reader = messages(nodes[1].connect(), { lastMessageId: "0" });
  const holding = proxy.holdAt(COMMIT, MARK);
  const lost = nodes[0].http.publish({ topic: "t", payload: MARK }).catch(() => "unanswered");
  await holding;
  const waiting = nodes[1].http.publish({ topic: "t", payload: "next" });
  await eventually(() => lockWaiters(database)).toBe(1);

  await nodes[0].kill();

  expect(await lost).toBe("unanswered");
  expect(await reader.next()).toMatchObject({ id: await waiting, payload: "next" });
});

test.each([
  ["between statements", COMMIT],
  ["halfway through a statement", MARK],
])("a node that stalls %s loses the log's lock, and the others go on", async (_, text) => {
  const { proxy, nodes } = await setUp({ dbTimeout: "1s" });
  const holding = proxy.holdAt(text, MARK);
  const stalled = nodes[0].http.publish({ topic: "t", payload: MARK }).catch((error) => error);
  (await holding).silence();

  await nodes[1].http.publish({ topic: "t", payload: "other" });

  expect(await stalled).toMatchObject({ code: "UNAVAILABLE" });
  await nodes[0].http.publish({ topic: "t", payload: "recovered" });
  expect(payloadsOf(messagesOf(await history(nodes[1].http)))).toEqual(["other", "recovered"]);
});

test("a node that stops reading halfway through an answer loses a consumer's lock", async () => {
  const { proxy, nodes } = await setUp({ dbTimeout: "1s", maxPageBytes: "32MiB", maxResultBytes: "64MiB" });
  await putConsumer(nodes[1].http, { name: "c", topics: ["t"] });
  // More than the sockets' buffers hold.
  const ids = [];
  while (ids.length < 16) ids.push(await nodes[1].http.publish({ topic: "t", payload: "x".repeat(1_000_000) }));
  const holding = proxy.holdAt("bytes_before");
  const stalled = pull(nodes[0].http, "c", "limit: 16").catch((error) => error);
  (await holding).stopReading();

  expect(await pull(nodes[1].http, "c", "limit: 1")).toMatchObject([{ attempt: 1, message: { id: ids[0] } }]);
  expect(await stalled).toMatchObject({ code: "UNAVAILABLE" });
});

test("a lock that a stranger holds fails a write, and neither the stranger nor another schema's node is ended", async () => {
  const { proxy, nodes: neighbours } = await setUp({ dbTimeout: "1m" }, []);
  const database = newSchema();
  const [node] = await spawnNodes({ ...database, dbTimeout: "1s" }, [{}]);
  const holding = proxy.holdAt(COMMIT, MARK);
  const slow = neighbours[0].http.publish({ topic: "t", payload: MARK }).catch((error) => error);
  const link = await holding;
  const stranger = new pg.Client({ connectionString: database.db });
  await stranger.connect();
  onTestFinished(() => stranger.end());
  await stranger.query(`BEGIN; SELECT FROM ${database.dbSchema}.log FOR UPDATE`);

  await expect(node.http.publish({ topic: "t" })).rejects.toMatchObject({ code: "UNAVAILABLE" });

  expect(await stranger.query("COMMIT")).toMatchObject({ command: "COMMIT" });
  link.release();
  expect(await slow).toMatch(/^\d+$/);
});
