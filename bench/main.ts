import { resolve } from "node:path";
import { Argument, Command, InvalidArgumentError } from "commander";
import { formatReport } from "./format.js";
import { buildReport, type TrialResult } from "./report.js";
import { runInterleaved } from "./runner.js";
import { scale } from "./scale/index.js";
import { canRun } from "./scenario.js";
import { scenarios } from "./scenarios/index.js";

const names = [...scenarios, scale, ...scale.scenarios, ...scale.trials].map(({ name }) => name);
const command = new Command("npm run bench --")
  .description("Measures Tailwater beside its baselines, each server in a process of its own on loopback.")
  .addArgument(new Argument("[scenarios...]", "what to run (default: all but the group scale)").choices(names))
  .option("--runs <count>", "measured runs, after one warm-up", parseCount, 3)
  .option("--seconds <seconds>", "how long a run keeps starting new work", parseSeconds, 2)
  .option("--json", "print the report as JSON, with every run")
  .option("--profile <directory>", "write Tailwater's CPU profiles there, in a folder for each workload")
  .addHelpText("after", "\nExample:\n  npm run bench -- fanout replay --runs 5")
  .parse();

const { runs, seconds, json, profile } = command.opts<{
  runs: number;
  seconds: number;
  json?: boolean;
  profile?: string;
}>();
const profileDirectory = profile && resolve(profile);
const inScale = ({ name }: { name: string }): boolean =>
  command.args.includes(scale.name) || command.args.includes(name);
const chosen = [
  ...scenarios.filter(({ name }) => command.args.length === 0 || command.args.includes(name)),
  ...scale.scenarios.filter(inScale),
];

try {
  const samples = await runInterleaved(
    chosen.filter(canRun).flatMap(({ subject, reference }) => [subject, reference]),
    { runs, seconds, profileDirectory, onProgress: console.error },
  );
  const trials: TrialResult[] = [];
  for (const { name, description, run } of scale.trials.filter(inScale)) {
    console.error(`running ${name}`);
    trials.push({ name, description, findings: await run({ profileDirectory }) });
  }
  const report = buildReport(chosen, samples, trials, { runs, seconds });
  console.log(json ? JSON.stringify(report, null, 2) : formatReport(report));
} catch (error) {
  console.error(`The benchmark failed. ${error instanceof Error ? error.message : error}`);
  process.exitCode = 1;
}

function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

function parseSeconds(text: string): number {
  const value = Number(text);
  if (!(value > 0 && value <= 3600)) throw new InvalidArgumentError("Give a number above 0, and at most 3600.");
  return value;
}
