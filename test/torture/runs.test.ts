import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { PLANT_NAMES } from "../../torture/broker/plant-names.js";
import { check } from "../../torture/check/check.js";
import { readHistory } from "../../torture/history.js";
import { canCutPower } from "../../torture/world/disk.js";
import { findPostgres } from "../support/postgres/server.js";
import { requireTool } from "../support/tools.js";
import { spawnTorture } from "./support.js";

vi.setConfig({ testTimeout: 300_000, maxConcurrency: 3 });
const seed = process.env.TEST_SEED ?? "1";

test.concurrent.for([
  ["postgres", "--kills 4 --power-cuts --standby sync", / 4 {2}kill broker/],
  ["sqlite", "--kills 4 --power-cuts --load 200", / 4 {2}kill broker/],
  ["postgres", "--kills 1 --kills-only --standby async", /ok {2}each loss told/],
])("a short run on %s with %s keeps every promise", async ([store, flags, expected], context) => {
  requireTool(context, "root and loop devices", canCutPower || !flags.includes("--power-cuts"));
  requireTool(context, "Postgres's server programs", store === "sqlite" || findPostgres());
  const { ended, folder } = spawnTorture(context, ["--seed", seed, "--store", store, ...flags.split(" ")]);
  const { code, output } = await ended;
  expect(code, output).toBe(0);
  expect(output).toMatch(expected);

  const again = await spawnTorture(context, ["--check", join(folder, `${store}-${seed}.ndjson`)]).ended;
  expect(again.code).toBe(0);
  expect(output).toContain(again.output);
});

/** The readers that must each show that positions are forgotten. */
const RESUMED_BY_NAME = [
  ...["resumeKey", "older protocol"].flatMap((kind) => [`${kind} of kept topics`, `${kind} of all topics`]),
  ...["own schema of a kept topic", "own schema of all topics"],
];

/** The bugs of each run, with what the checker must say of each. No bug can cause the findings of another in its run. */
const RUNS = [
  {
    "lose-tail": [/^no confirmed publish lost/],
    "double-rate-limit": [/^rate limit kept/],
    "ignore-revocations": [/^revoked tokens refused.*was carried out/],
  },
  {
    overtake: [/^order kept.*was sent after/],
    "end-leases-early": [/^no double lease/],
    "store-misfits": [/^types kept: The misfit/],
  },
  {
    "hide-gaps": [/^no silent gap/],
    "ignore-key-order": [/^order kept.*before the ack of/],
    "seek-too-far": [/^seeks exact.*was skipped/],
    "give-up-early": [/^dead letters exact.*became a dead letter after/],
    "discard-on-redrive": [/^dead letters exact.*lost by its redrive/],
  },
  {
    "forget-positions": RESUMED_BY_NAME.map((reader) => new RegExp(`^no silent gap: ${reader} missed`)),
    "double-and-lose-schedules": [
      /^each occurrence stored once.*2 times/,
      /^each occurrence stored once.*never published/,
    ],
    "skip-latest-values": [/^latest values converge/],
  },
  {
    repeat: [/^no duplicate/],
    "drop-acks": [/^nothing redelivered after its ack/],
    "ignore-owners": [/^grants kept.*not its user's/],
  },
];

test("each bug is planted in one run", () => {
  expect(RUNS.flatMap(Object.keys).sort()).toEqual([...PLANT_NAMES].sort());
});

test.concurrent.for(RUNS.map((bugs) => [Object.keys(bugs), Object.values(bugs).flat()]))(
  "the bugs %j, planted in the broker, are each caught",
  async ([plants, findings], context) => {
    const flags = ["--seed", seed, "--store", "sqlite", "--kills", "2", "--kills-only", "--plant", ...plants];
    const { ended, folder } = spawnTorture(context, flags);
    const { code, output } = await ended;
    expect(output).toContain("FAILED");
    expect(code).toBe(1);

    const found = check(readHistory(join(folder, `sqlite-${seed}.ndjson`))).map(({ rule, text }) => `${rule}: ${text}`);
    expect(
      findings.filter((finding) => !found.some((text) => finding.test(text))),
      output,
    ).toEqual([]);
  },
);
