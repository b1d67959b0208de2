import { join } from "node:path";
import { ConnectionPool } from "./load/pool.js";
import { type Measurement, measurementName, type Run } from "./scenario.js";

const WARM_UP_SECONDS = 1;
/** How long a step may overrun before the server is taken to have hung, or to have lost a message. */
const GRACE_SECONDS = 60;

export interface RunnerOptions {
  runs: number;
  seconds: number;
  profileDirectory?: string;
  onProgress(line: string): void;
}

export interface Sample {
  perSecond: number;
  /** The CPU time of this process, which makes the load, as a share of one core. */
  loadCpuShare: number;
  latencyMs?: Latency;
}

export interface Latency {
  median: number;
  p99: number;
}

/**
 * Returns the samples of each measurement, by its name. Measurements take turns, so that a noisy moment
 * on the machine spoils one run of several of them instead of every run of one.
 */
export async function runInterleaved(
  measurements: Measurement[],
  { runs, seconds, profileDirectory, onProgress }: RunnerOptions,
): Promise<Map<string, Sample[]>> {
  const distinct = new Map(measurements.map((measurement) => [measurementName(measurement), measurement]));
  const prepared: { name: string; pool: ConnectionPool; run: Run; samples: Sample[] }[] = [];
  const teardowns: (() => Promise<void>)[] = [];

  try {
    for (const [name, { server, workload }] of distinct) {
      onProgress(`warming up ${name}`);
      const running = await server.start({
        profileDirectory: profileDirectory && join(profileDirectory, `${server.name}-${workload.name}`),
      });
      const pool = new ConnectionPool(running.urls);
      teardowns.push(() => {
        pool.close();
        return running.stop();
      });
      const run = await supervise(name, pool, 0, workload.prepare(pool));
      await supervise(name, pool, WARM_UP_SECONDS, sample(run, Math.min(seconds, WARM_UP_SECONDS)));
      prepared.push({ name, pool, run, samples: [] });
    }

    for (let round = 1; round <= runs; round++) {
      for (const { name, pool, run, samples } of prepared) {
        const result = await supervise(name, pool, seconds, sample(run, seconds));
        samples.push(result);
        onProgress(`run ${round}/${runs} ${name}: ${Math.round(result.perSecond).toLocaleString("en-US")}/s`);
      }
    }
    return new Map(prepared.map(({ name, samples }) => [name, samples]));
  } finally {
    await Promise.all(teardowns.map((teardown) => teardown()));
  }
}

async function sample(run: Run, seconds: number): Promise<Sample> {
  const cpuBefore = process.cpuUsage();
  const startMs = performance.now();
  const done = await run(() => performance.now() < startMs + seconds * 1000);
  const elapsedSeconds = (performance.now() - startMs) / 1000;
  const { user, system } = process.cpuUsage(cpuBefore);
  const loadCpuShare = (user + system) / 1e6 / elapsedSeconds;
  if (typeof done === "number") return { perSecond: done / elapsedSeconds, loadCpuShare };
  const { latenciesMs } = done;
  const latencyMs = { median: percentile(latenciesMs, 0.5), p99: percentile(latenciesMs, 0.99) };
  return { perSecond: latenciesMs.length / elapsedSeconds, loadCpuShare, latencyMs };
}

export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] as number;
}

/** Fails a step, under the measurement's name, when one of its connections fails or it does not end. */
export async function supervise<T>(
  name: string,
  pool: ConnectionPool,
  expectedSeconds: number,
  step: Promise<T>,
): Promise<T> {
  const limitSeconds = expectedSeconds + GRACE_SECONDS;
  let timer: NodeJS.Timeout | undefined;
  const overdue = new Promise<never>((_, reject) => {
    const message = `Not done after ${limitSeconds} s: an answer or a delivery never came.`;
    timer = setTimeout(() => reject(new Error(message)), limitSeconds * 1000);
  });
  try {
    return await Promise.race([pool.failure, overdue, step]);
  } catch (cause) {
    throw new Error(`${name}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  } finally {
    clearTimeout(timer);
  }
}
