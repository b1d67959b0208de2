import { randomBytes } from "node:crypto";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { connect, upTo } from "../client/support.js";
import { newFolder } from "../support/database.js";
import { eventually } from "../support/eventually.js";
import { spawnBroker, spawnCommand } from "../support/process.js";
import { runExample, serveExample } from "./programs.js";

function rowsOf(file: string, table: string) {
  const db = new Database(file);
  try {
    return db.prepare(`SELECT * FROM ${table} ORDER BY id`).all();
  } finally {
    db.close();
  }
}

const versionsIn = (lines: string[], prefix: string) =>
  lines.filter((line) => line.startsWith(`${prefix}, version `)).map((line) => Number(line.split(" ").at(-1)));

test("changes reach the index, the partner and every cache, through crashes of indexers and of the relay", async () => {
  const { url } = await spawnBroker();
  const [registryFile, indexFile] = ["registry.db", "index.db"].map((name) => join(newFolder(), name));
  const registry = await serveExample("catalogue/registry.js", { DB: registryFile });
  const secret = `whsec_${randomBytes(32).toString("base64")}`;
  const settings = { TAILWATER_URL: url, REGISTRY_URL: registry.url, TAILWATER_SECRET: secret };
  const [partner, ...nodes] = await Promise.all(
    ["partner", "web", "web"].map((name) => serveExample(`catalogue/${name}.js`, settings)),
  );
  const relay = (...args: string[]) => spawnCommand(["relay", ...args, "--url", url]);
  const indexer = (more = {}) => runExample("catalogue/indexer.js", [], { ...settings, DB: indexFile, ...more });
  const put = (id: string, title: string) =>
    fetch(`${registry.url}/records/${id}`, { method: "PUT", body: JSON.stringify({ title }) });
  const read = async (node) => {
    const response = await fetch(`${node.url}/records/rainfall-2001`);
    return [response.headers.get("x-cache"), (await response.json()).title];
  };
  const outbox = relay("outbox", "--from", registryFile);
  const creation = ["--topics", "records.changed", "--from-start"];
  relay("webhook", "--consumer", "partner", "--to", partner.url, "--secret", secret, ...creation);

  // One indexer dies in the middle of the crawl's second page, and the next finishes it.
  expect((await indexer({ CRASH_ON: "Rainfall in 2008" }).exited).signal).toBe("SIGKILL");
  const crashing = indexer({ CRASH_ON: "Boom" });
  await crashing.lines.until((lines) => lines.includes("Caught up."));
  expect(rowsOf(indexFile, "entries")).toHaveLength(20);
  expect(crashing.lines.items).not.toContain("Crawled: rainfall-2001, version 1");

  for (const node of nodes) {
    expect([await read(node), await read(node)]).toEqual(["miss", "hit"].map((each) => [each, "Rainfall in 2001"]));
  }
  await put("rainfall-2001", "Boom");
  expect((await crashing.exited).signal).toBe("SIGKILL");

  // Two more share what follows, and version 3 waits for the dead one's version 2.
  const indexers = [indexer(), indexer()];
  for (const { lines } of indexers) await lines.until((items) => items.includes("Caught up."));
  const history = [];
  for (const { child } of indexers) child.stdout.on("data", (text) => history.push(...text.split("\n")));
  history.push(...indexers.flatMap(({ lines }) => lines.items));
  const ids = ["rainfall-2001", "rivers", "soils", "tides"];
  for (const round of upTo(6)) {
    await Promise.all(ids.map((id) => put(id, `Edition ${round}`)));
    if (round === 2) await outbox.kill();
    if (round === 4) relay("outbox", "--from", registryFile);
  }

  await eventually(() => rowsOf(indexFile, "entries")).toEqual(rowsOf(registryFile, "records"));
  await eventually(() => history.filter((line) => line.startsWith("Changed")).length).toBe(25);
  await partner.lines.until((lines) => lines.length === 1 + 25);
  for (const id of ids) {
    const versions = id === "rainfall-2001" ? [2, 3, 4, 5, 6, 7, 8] : [1, 2, 3, 4, 5, 6];
    expect(versionsIn(history, `Changed: ${id}`)).toEqual(versions);
    expect(versionsIn(partner.lines.items, `Told: ${id}`)).toEqual(versions);
  }
  for (const { lines } of indexers) expect(lines.items).toContainEqual(expect.stringMatching(/^Changed/));
  expect(history.filter((line) => line.startsWith("Crawled"))).toEqual([]);
  for (const node of nodes) expect(await read(node)).toEqual(["miss", "Edition 5"]);
  expect((await connect(url).topic("records.changed")).messageCount).toBe(25);
  expect((await fetch(partner.url, { method: "POST", body: "{}" })).status).toBe(400);
});
