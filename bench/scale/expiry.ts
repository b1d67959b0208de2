import { setTimeout as sleep } from "node:timers/promises";
import type { Connection } from "../load/connection.js";
import { offer } from "../load/offering.js";
import type { ConnectionPool } from "../load/pool.js";
import { publishOne } from "../load/publishing.js";
import { percentile } from "../statistics.js";
import { type Finding, type Trial, withBroker } from "./trial.js";

const OFFERED_PER_SECOND = 1000;
const WARM_UP_MS = 1000;
/** Long enough to take in several checkpoints of the WAL, which are part of the usual latency. */
const USUAL_MS = 6000;
const LOOK_EVERY_MS = 100;
const COUNTS = '{ topics(pattern: "old.*") { messageCount } }';
const EXPIRE = 'mutation { putPolicy(input: { pattern: "old.*", maxAge: "1ms" }) { pattern } }';

export const expiry: Trial = {
  name: "expiry",
  description: `p99 of publish latency at ${OFFERED_PER_SECOND} a second while old messages expire, against before`,
  async run(options) {
    const findings: Finding[] = [];
    for (const messages of [1_000_000, 100_000]) {
      const preload = { prefix: "old", topics: 10, messages };
      findings.push(await withBroker(`expiry-${messages}`, preload, options, (pool) => measure(pool, messages)));
    }
    return findings;
  },
};

async function measure(pool: ConnectionPool, messages: number): Promise<Finding> {
  const publisher = await pool.connect();
  const observer = await pool.connect();
  let isOver = false;
  const publishing = offer(
    OFFERED_PER_SECOND,
    () => !isOver,
    () => publishOne(publisher),
  );

  await sleep(WARM_UP_MS);
  const usualFrom = performance.now();
  // The looks go on in both phases, so that their cost is in both figures.
  const usualTo = await lookUntil(observer, () => performance.now() >= usualFrom + USUAL_MS);
  await observer.request(EXPIRE, "{}");
  const expiryFrom = (await lookUntil(observer, (left) => left < messages)) - LOOK_EVERY_MS;
  const expiryTo = await lookUntil(observer, (left) => left === 0);
  isOver = true;

  const timings = await publishing;
  const p99 = (from: number, to: number): number =>
    percentile(
      timings.filter(({ dueAt }) => dueAt >= from && dueAt < to).map(({ latencyMs }) => latencyMs),
      0.99,
    );
  return {
    name: `${messages.toLocaleString("en-US")} in ${((expiryTo - expiryFrom) / 1000).toFixed(1)} s`,
    unit: "ms",
    value: p99(expiryFrom, expiryTo),
    reference: p99(usualFrom, usualTo),
    maxRatio: 5,
  };
}

/** Gives the time at which `isDone` held for the number of old messages left. */
async function lookUntil(connection: Connection, isDone: (left: number) => boolean): Promise<number> {
  for (;;) {
    await sleep(LOOK_EVERY_MS);
    const { topics } = await connection.request<{ topics: { messageCount: number }[] }>(COUNTS, "{}");
    if (isDone(topics.reduce((sum, { messageCount }) => sum + messageCount, 0))) return performance.now();
  }
}
