import { randomInt } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { PLANT_NAMES } from "./broker/plant-names.js";
import { check } from "./check/check.js";
import { readHistory, type StoreKind } from "./history.js";
import { formatReport } from "./report.js";
import { type RunOptions, run } from "./run.js";
import { auditSyncs } from "./sync/audit.js";

const STORES: StoreKind[] = ["sqlite", "postgres"];
const DEFAULT_KILLS = 12;
const FAULTS_PER_KILL = 4;

interface Flags
  extends Pick<RunOptions, "seed" | "nodes" | "seconds" | "killsOnly" | "plant" | "powerCuts" | "standby" | "load"> {
  store?: StoreKind;
  kills?: number;
  faults?: number;
  out: string;
  check?: string;
  syncs?: boolean;
}

const program = new Command("npm run torture --")
  .description("Runs real brokers under faults, and checks the recorded history for Tailwater's promises.")
  .addOption(
    new Option("--seed <number>", "chooses the faults and the work")
      .argParser(wholeNumberFrom(0))
      .default(randomInt(1e9), "a random one"),
  )
  .addOption(new Option("--store <kind>", "default: each in turn").choices(STORES))
  .option("--kills <count>", `broker kills on each store (default: ${DEFAULT_KILLS})`, wholeNumberFrom(1))
  .option(
    "--faults <count>",
    `faults on each store, of which 1 in ${FAULTS_PER_KILL} is a kill unless --kills is given`,
    wholeNumberFrom(1),
  )
  .option("--seconds <count>", "ends the faults after this long on each store", wholeNumberFrom(1))
  .option("--kills-only", "kills brokers and API processes, and does nothing else")
  .option("--power-cuts", "also cuts the power of the database's disk, which needs root")
  .addOption(
    new Option("--standby <kind>", "also promotes a standby of Postgres")
      .choices(["sync", "async"])
      .implies({ store: "postgres" }),
  )
  .option("--load <count>", "also offers this many messages a second", wholeNumberFrom(1))
  .option("--nodes <count>", "brokers on Postgres", wholeNumberFrom(2), 2)
  .addOption(new Option("--plant <bugs...>", "plants bugs in the brokers, so the run should fail").choices(PLANT_NAMES))
  .option("--out <folder>", "where histories are written", "torture-histories")
  .option("--syncs", "runs no faults, and checks with strace that each sync comes before its answer")
  .option("--check <file>", "runs nothing, and checks a history from an earlier run")
  .parse();

try {
  const flags = program.opts<Flags>();
  const passed = flags.check === undefined ? await onEachStore(flags) : judge(flags.check);
  // Clients' retry timers would otherwise keep the process for a few more seconds.
  process.stdout.write("", () => process.exit(passed ? 0 : 1));
} catch (error) {
  program.error(`error: ${(error as Error).message}`);
}

async function onEachStore(flags: Flags): Promise<boolean> {
  let passed = true;
  for (const store of flags.store === undefined ? STORES : [flags.store])
    passed = (await (flags.syncs ? audit(store) : torture(store, flags))) && passed;
  return passed;
}

async function torture(store: StoreKind, flags: Flags): Promise<boolean> {
  const { faults: faultCount, seconds, standby } = flags;
  if (store === "sqlite" && standby !== undefined) throw new Error("Only Postgres has a standby.");
  if (standby === "async" && flags.load !== undefined) throw new Error("--load does not go with --standby async.");
  const usualKills = seconds === undefined ? DEFAULT_KILLS : Number.POSITIVE_INFINITY;
  const kills = flags.kills ?? (faultCount === undefined ? usualKills : Math.ceil(faultCount / FAULTS_PER_KILL));
  const historyPath = join(flags.out, `${store}-${flags.seed}.ndjson`);
  mkdirSync(flags.out, { recursive: true });
  console.log(`Seed ${flags.seed} on ${store}, recorded in ${historyPath}\n`);
  await run({ ...flags, store, kills, faultCount, historyPath });
  return judge(historyPath);
}

async function audit(store: StoreKind): Promise<boolean> {
  const findings = await auditSyncs({ store });
  for (const { what, verdict } of findings) console.log(`On ${store}, ${what} is ${verdict}.`);
  return findings.every(({ verdict }) => verdict === "after its sync");
}

function judge(historyPath: string): boolean {
  const history = readHistory(historyPath);
  const violations = check(history);
  console.log(`${formatReport(history, violations)}\n`);
  return violations.length === 0;
}

function wholeNumberFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text.trim()) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least}.`);
  };
}
