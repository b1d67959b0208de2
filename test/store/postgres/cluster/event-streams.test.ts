import { expect, test } from "vitest";
import { newSchema } from "../../../support/database.js";
import { eventually } from "../../../support/eventually.js";
import { startTap } from "../../../support/network/tap.js";
import { readiness, spawnNodes } from "../../../support/postgres/cluster.js";
import { startPostgresProxy } from "../../../support/postgres/proxy.js";
import { EVENT_SOURCE_PATHS, listenTo, postEvents, untilListeners } from "../../../support/transports/events.js";

test("an EventSource loses nothing over an outage, even if it reconnects in it, and other requests get 503", async () => {
  const database = newSchema();
  const proxy = await startPostgresProxy(database.db);
  const [node, healthy] = await spawnNodes(database, [{ db: proxy.db, dbTimeout: "1s" }, {}]);
  const tap = await startTap(node.url);
  const sources = [node.url, tap.url].flatMap((url) =>
    EVENT_SOURCE_PATHS.map(({ fromNow }) => listenTo(url + fromNow)),
  );
  await untilListeners(node.http, sources.length);
  await node.http.publish({ topic: "t", payload: "before" });
  for (const source of sources) await source.next();

  const restore = proxy.blackhole();
  await eventually(readiness(node)).toBe(503);
  tap.cut();
  await healthy.http.publish({ topic: "t", payload: "during" });
  expect((await fetch(`${node.url}/events`)).status).toBe(503);
  expect(await postEvents(node.url, "topic=t", '"refused"')).toMatchObject({ status: 503 });
  await tap.saw("200 OK", 4);

  restore();
  await healthy.http.publish({ topic: "t", payload: "after" });
  for (const source of sources) expect(await source.take(2)).toEqual(["during", "after"]);
});
