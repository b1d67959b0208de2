import { execFileSync } from "node:child_process";
import { renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { eventually } from "../../support/eventually.js";
import { ownPostgres, readiness, spawnNodes } from "../../support/postgres/cluster.js";
import { history, messages, messagesOf, pages, payloadsOf } from "../../support/reading.js";

test("after Postgres is restored under running nodes, no id is reused and readers are told of the gap", async (context) => {
  const postgres = await ownPostgres(context);
  const nodes = await spawnNodes({ db: postgres.url });
  const [a, b] = nodes;
  const backup = `${postgres.dataFolder}.backup`;
  const whileStopped = async (work) => {
    await postgres.stop();
    for (const node of nodes) await eventually(readiness(node)).toBe(503);
    work();
    await postgres.start();
    for (const node of nodes) await eventually(readiness(node)).toBe(200);
  };
  const strict = messages(a.connect(), { lastMessageId: "0" });
  const paged = pages(b.connect(), { lastMessageId: "0" });
  await a.http.publish({ topic: "t", payload: "kept" });
  await whileStopped(() => execFileSync("cp", ["-a", postgres.dataFolder, backup]));
  // Each node opens a run of ids when Postgres is back. A later one would move the readers on beyond "lost".
  for (const { http } of nodes) await http.run("{ head }");
  const lost = await a.http.publish({ topic: "t", payload: "lost" });
  expect(payloadsOf(await strict.take(2))).toEqual(["kept", "lost"]);
  await paged.until((items) => messagesOf(items).length === 2);

  await whileStopped(() => {
    rmSync(postgres.dataFolder, { recursive: true });
    renameSync(backup, postgres.dataFolder);
  });
  const next = await b.http.publish({ topic: "t", payload: "new" });

  expect(Number(next)).toBeGreaterThan(Number(lost));
  const gap = { afterId: lost, reason: "LOG_REPLACED" };
  expect(await strict.ended()).toMatchObject([{ extensions: { code: "GAP", gap } }]);
  await paged.until((items) => messagesOf(items).length === 3);
  expect(paged.items.filter((page) => page.gap !== null)).toMatchObject([{ gap }]);
  for (const { http } of nodes) {
    expect(payloadsOf(messagesOf(await history(http)))).toEqual(["kept", "new"]);
    expect(await history(http, { lastMessageId: lost })).toMatchObject({ gap, messages: [{ id: next }] });
  }
});
