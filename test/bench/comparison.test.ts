import { execFile } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Audience } from "../../bench/load/audience.js";
import { orders } from "../../bench/load/events.js";
import { jetStream, redis } from "../../bench/servers/peers.js";
import { newFolder } from "../support/database.js";

const TIMEOUT_MS = 240_000;
const lacksPeers = Boolean(jetStream.missing ?? redis.missing) && process.env.CI !== "true";

const bench = (...args: string[]) =>
  promisify(execFile)(process.execPath, ["--import", "tsx", "bench/main.ts", ...args]);

async function runTiny(...args: string[]) {
  const folder = newFolder();
  const json = join(folder, "report.json");
  const { stdout } = await bench(...args, "--tiny", "--runs", "1", "--seconds", "0.02", "--json", json);
  const { scenarios, trials } = JSON.parse(readFileSync(json, "utf8")).groups[0];
  for (const { name, figures, entrants } of scenarios) {
    for (const { label, summary } of entrants) {
      for (const figure of figures) expect(summary[figure]?.median, `${name}, ${label}`).toBeTypeOf("number");
    }
  }
  return { folder, json, stdout, scenarios, trials, reconnect: scenarios.find(({ name }) => name === "reconnect") };
}

test.skipIf(lacksPeers)(
  "every scenario runs on the servers that store, and its report becomes the docs",
  async () => {
    const { folder, json, stdout, scenarios, reconnect } = await runTiny("--only", "tailwater,jetstream,redis,sqlite");
    expect(scenarios).toHaveLength(13);
    expect(stdout).toContain("appendfsync always");
    expect(reconnect.verdicts[0]).toMatchObject({ figure: "lost", measured: 0, met: true });
    expect(stdout).toContain("at least 40 × yoga: not judged");

    copyFileSync("docs/reference/benchmarks.md", join(folder, "benchmarks.md"));
    await bench("--render", json, "--docs", folder);
    const [before, after] = ["docs/reference", folder].map((directory) =>
      readFileSync(join(directory, "benchmarks.md"), "utf8").split("<!-- comparison: end -->"),
    );
    expect(after[1]).toBe(before[1]);
    for (const { title } of scenarios) {
      expect(after[0]).toContain(`| ${title} `);
      expect(readFileSync(join(folder, "benchmarks.svg"), "utf8")).toContain(title);
    }
  },
  TIMEOUT_MS,
);

test.skipIf(lacksPeers)(
  "each system's own client publishes, consumes and replays",
  async () => {
    const { scenarios } = await runTiny("clients");
    expect(scenarios.map(({ entrants }) => entrants.length)).toEqual([5, 5, 5]);
  },
  TIMEOUT_MS,
);

test(
  "the default limits allow each of the largest requests",
  async () => {
    const { trials } = await runTiny("large");
    expect(trials.map(({ findings }) => findings.filter(({ value }) => value > 0).length)).toEqual([10, 4]);
  },
  TIMEOUT_MS,
);

test(
  "the baselines run, and what Yoga drops during a reconnect is counted",
  async () => {
    const { scenarios, reconnect } = await runTiny("batch", "filters", "reconnect", "--only", "yoga,mercurius");
    expect(scenarios.map(({ entrants }) => entrants.length)).toEqual([2, 1, 2]);
    expect(reconnect.entrants[0].summary.lost.median).toBe(20 * 5);
  },
  TIMEOUT_MS,
);

test(
  "another build is compared only where it does the same work",
  async () => {
    const { scenarios } = await runTiny("publish", "own-schema", "--only", "tailwater", "--against", "dist");
    const labels = scenarios.map(({ entrants }) => entrants.map(({ label }) => label));
    expect(labels).toEqual([["Tailwater", "The other build"], ["Tailwater"]]);
  },
  TIMEOUT_MS,
);

test.each([
  ["another message", [8], /came in the same place/],
  ["a message twice", [7, 7], /not owed/],
])("a broadcast fails when a subscriber gets %s", async (_, delivered, complaint) => {
  let subscriber: { onMessage(id: number): void };
  const publish = async () => {
    for (const id of delivered) subscriber.onMessage(id);
    return 7;
  };
  const driver = { publisher: async () => ({ publish }), subscribe: async (all) => ([subscriber] = all) };
  const audience = await Audience.gather(driver, 1);
  await expect(audience.broadcast(orders())).rejects.toThrow(complaint);
});
