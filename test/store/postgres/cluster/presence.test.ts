import { expect, test } from "vitest";
import { newSchema, runSql } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { connections, listeners, watchListeners } from "../../../support/features/presence.js";
import { deliveries, NEVER_POLL, ownPostgres, spawnNodes } from "../../../support/postgres/cluster.js";
import { history, messages } from "../../../support/reading.js";

/** Entries lapse after twice the timeout. */
const QUICK_LAPSE = { dbTimeout: "1s" };

const topicsSeenBy = (node) => async () => (await connections(node.http)).flatMap(({ topics }) => topics);

/** A listener on `a`, and its count as `b` sees it. */
async function listenAcross(a, b) {
  const counts = watchListeners(b.connect(), "cam.1");
  expect(await counts.next()).toBe(0);
  messages(a.connect(), { topics: ["cam.1"] });
  expect(await counts.next()).toBe(1);
  return counts;
}

test("listeners and connections cover all nodes, by notifications alone", async () => {
  const database = newSchema();
  const [a, b] = await spawnNodes({ ...database, ...NEVER_POLL });
  const watcher = b.connect();
  const [counts, exact] = [watchListeners(watcher, "cam.1"), watchListeners(watcher, "cam.1", true)];
  await counts.next();
  const socket = a.connect();
  for (const topics of [["cam.1", "cam.*", ">"], ["cam.1"], ["cam.1"], ["*.2"]]) messages(socket, { topics });
  deliveries(socket, "c", 'topics: ["*.1"]');
  await counts.reaches(4);
  const waiting = history(b.http, { topics: ["cam.1"], wait: "50s" });
  await Promise.all([counts.reaches(5), exact.reaches(4)]);

  for (const node of [a, b]) {
    await eventually(() => Promise.all([listeners(node.http, "cam.1"), listeners(node.http, "cam.2")])).toEqual([5, 2]);
    await eventually(() => connections(node.http)).toMatchObject([
      { transport: "websocket", topics: [] },
      { transport: "websocket", topics: ["*.1", "*.2", ">", "cam.*", "cam.1"], consumers: ["c"] },
      { transport: "http", topics: ["cam.1"] },
    ]);
    const all = await connections(node.http);
    for (const [index, { id }] of all.entries()) {
      expect(await connections(node.http, { first: 1, after: id })).toEqual(all.slice(index + 1, index + 2));
    }
  }

  await socket.close();
  await a.http.publish({ topic: "cam.1" });
  await Promise.all([waiting, counts.reaches(0)]);
  await watcher.close();
  await eventually(() => runSql(database, "SELECT node FROM listeners UNION SELECT node FROM connections")).toEqual([]);
});

test("a stopped node's entries go at once", async () => {
  // Without polls, entries would last for hours.
  const [a, b] = await spawnNodes(NEVER_POLL);
  const counts = await listenAcross(a, b);
  expect(await a.kill("SIGTERM")).toMatchObject({ code: 0, stderr: "" });
  expect(await connections(b.http)).toMatchObject([{ topics: [] }]);
  expect(await counts.next()).toBe(0);
});

test("a killed node's entries lapse and are cleared away, while an older live node's stay", async () => {
  const database = newSchema();
  const [live, doomed, b] = await spawnNodes(database, [QUICK_LAPSE, QUICK_LAPSE, {}]);
  const counts = await listenAcross(live, b);
  messages(doomed.connect(), { topics: ["cam.*"] });
  expect(await counts.next()).toBe(2);

  await doomed.kill();
  expect(await counts.next()).toBe(1);
  expect(await topicsSeenBy(b)()).toEqual(["cam.1"]);
  await eventually(() => runSql(database, "SELECT pattern FROM listeners")).toEqual([{ pattern: "cam.1" }]);
});

test("a node that was frozen until its entries lapsed announces them again", async () => {
  const [a, b] = await spawnNodes({}, [QUICK_LAPSE, {}]);
  const counts = await listenAcross(a, b);
  a.child.kill("SIGSTOP");
  expect(await counts.next()).toBe(0);
  a.child.kill("SIGCONT");
  expect(await counts.next()).toBe(1);
  expect(await topicsSeenBy(b)()).toEqual(["cam.1"]);
});

test("entries return after a crash of Postgres has emptied them, with the changes made meanwhile", async (context) => {
  const postgres = await ownPostgres(context);
  const [a, b] = await spawnNodes({ db: postgres.url });
  const counts = await listenAcross(a, b);
  const socket = a.connect();
  const leaver = messages(socket, { topics: ["cam.*"] });
  expect(await counts.next()).toBe(2);

  await postgres.stop("crash");
  leaver.stop();
  await postgres.start();
  await eventually(topicsSeenBy(b)).toEqual(["cam.1"]);
  await counts.reaches(1);
});
