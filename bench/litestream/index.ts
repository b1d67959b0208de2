import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { githubEvents, orders, TOPIC } from "../load/events.js";
import { offer } from "../load/offering.js";
import { keepInFlight } from "../load/parallel.js";
import type { ConnectionPool } from "../load/pool.js";
import { publishBatch } from "../load/publishing.js";
import { type Finding, type Trial, withServer } from "../scale/trial.js";
import type { Scenario, Workload } from "../scenario.js";
import type { Sizes } from "../scenarios/comparison.js";
import { batchPublishes, singlePublishes } from "../workloads/publishing.js";
import { alone, ReplicatedLog, type ReplicatedNode, replicated } from "./replicated.js";

const MiB = 2 ** 20;
const BATCH = { size: 100, inFlight: 8 };
const LAST_ID = `{ topic(name: "${TOPIC}") { lastMessageId } }`;

/** Keeps calling `publish` with the number of messages to send, while there is time. */
type Load = (hasTime: () => boolean, publish: (count: number) => Promise<void>) => Promise<unknown>;
const fullLoad: Load = (hasTime, publish) => keepInFlight(BATCH.inFlight, hasTime, () => publish(BATCH.size));
const lightLoad: Load = (hasTime, publish) => offer(100, hasTime, () => publish(1));

/** What Litestream costs, and what it saves when a disk is lost. */
export function litestream({ litestream: { losses, seconds, mebibytes } }: Sizes) {
  const scenarios = [
    rate("replicated-singles", "Publishes, 64 in flight", singlePublishes(orders, 64)),
    rate("replicated-batches", "Messages in batches of 100", batchPublishes(orders, BATCH)),
    rate("replicated-github", "GitHub events, 64 in flight", singlePublishes(githubEvents, 64)),
  ];
  const lostDisk: Trial = {
    name: "lost-disk",
    description: `The worst of ${losses} lost disks`,
    run: async () => [
      ...(await worstLoss("100 messages a second", lightLoad, losses, seconds)),
      ...(await worstLoss("Full load", fullLoad, losses, seconds)),
    ],
  };
  const recovery: Trial = {
    name: "recovery",
    description: "From an empty disk to a broker that listens",
    run: () => withLog((log) => recoveryTimes(log, mebibytes)),
  };
  return { name: "litestream", scenarios, trials: replicated.missing ? [] : [lostDisk, recovery] };
}

function rate(name: string, title: string, workload: Workload): Scenario {
  return {
    name,
    title,
    figures: ["perSecond"],
    // With a server of its own for each run, Litestream's later compactions cannot slow the other's turn.
    entrants: [replicated, alone].map((server) => ({
      server,
      workload: { ...workload, needsFreshServer: true, timesAsLong: 2 },
    })),
    targets: [{ figure: "perSecond", bound: "at least", value: 0.5, times: alone.name }],
  };
}

async function worstLoss(name: string, load: Load, losses: number, seconds: number): Promise<Finding[]> {
  const runs: Loss[] = [];
  // Litestream copies once a second, so the losses are spread over one.
  for (let n = 0; n < losses; n++) runs.push(await withLog((log) => loseDisk(log, load, seconds + n / losses)));
  const worst = (what: string, figure: keyof Loss, unit: string, reference: number): Finding => {
    const value = Math.max(...runs.map((run) => run[figure]));
    return { name: `${name}: ${what}`, unit, value, reference, maxRatio: 1 };
  };
  return [
    worst("age of the oldest lost message", "lostMs", "ms", 1500),
    worst("largest write-ahead log", "walMiB", "MiB", 32),
    worst("slowest publish", "slowestMs", "ms", 500),
  ];
}

type Loss = Record<"lostMs" | "walMiB" | "slowestMs", number>;

async function loseDisk(log: ReplicatedLog, load: Load, seconds: number): Promise<Loss> {
  const answers: { id: number; at: number }[] = [];
  let [walMiB, slowestMs, lostAt] = [0, 0, 0];
  await withNode(log, async (pool, node) => {
    const publisher = await pool.connect();
    const endAt = performance.now() + seconds * 1000;
    await load(
      () => performance.now() < endAt,
      async (count) => {
        const sentAt = performance.now();
        const id = await publishBatch(publisher, Array.from({ length: count }, orders));
        answers.push({ id, at: performance.now() });
        slowestMs = Math.max(slowestMs, performance.now() - sentAt);
        walMiB = Math.max(walMiB, statSync(`${log.path}-wal`).size / MiB);
      },
    );
    pool.close();
    lostAt = performance.now();
    await node.loseDisk();
  });
  const lastId = await withNode(log, lastIdOf);
  return { lostMs: lostAt - (answers.find(({ id }) => id > lastId)?.at ?? lostAt), walMiB, slowestMs };
}

async function recoveryTimes(log: ReplicatedLog, sizes: number[]): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const mebibytes of sizes) {
    await withNode(log, async (pool, node) => {
      const publisher = await pool.connect();
      await fullLoad(
        () => statSync(log.path).size < mebibytes * MiB,
        async (count) => void (await publishBatch(publisher, Array.from({ length: count }, orders))),
      );
      await sleep(2000);
      pool.close();
      await node.loseDisk();
    });
    const startedAt = performance.now();
    const value = await withNode(log, async () => (performance.now() - startedAt) / 1000);
    const restored = statSync(log.path).size / MiB;
    if (restored < mebibytes) throw new Error(`Only ${restored} of ${mebibytes} MiB were restored.`);
    findings.push({ name: `${mebibytes} MiB of orders`, unit: "s", value, reference: 2 + mebibytes / 25, maxRatio: 1 });
  }
  return findings;
}

async function lastIdOf(pool: ConnectionPool): Promise<number> {
  const { topic } = await (await pool.connect()).request<{ topic: { lastMessageId: string } | null }>(LAST_ID, "{}");
  return Number(topic?.lastMessageId ?? 0);
}

function withNode<Result>(
  log: ReplicatedLog,
  use: (pool: ConnectionPool, node: ReplicatedNode) => Promise<Result>,
): Promise<Result> {
  return withServer("litestream", log, {}, use);
}

function withLog<Result>(use: (log: ReplicatedLog) => Promise<Result>): Promise<Result> {
  const log = new ReplicatedLog();
  return use(log).finally(log.remove);
}
