import { join } from "node:path";
import { ConnectionPool } from "./load/pool.js";
import { type Entrant, missingFor, type Run, type Sample, type Scenario } from "./scenario.js";
import { startCpuMeter } from "./servers/usage.js";

const WARM_UP_SECONDS = 1;
/** How long a step may overrun before the server is taken to have hung, or to have lost a message. */
const GRACE_SECONDS = 90;

export interface RunnerOptions {
  runs: number;
  seconds: number;
  profileDirectory?: string;
  onProgress(line: string): void;
}

interface Prepared {
  sample(seconds: number): Promise<Sample>;
  stop(): Promise<void>;
}

/**
 * Returns the samples of each entrant that can run here. They take turns, so that a noisy moment
 * on the machine spoils one run of several of them instead of every run of one.
 */
export async function runInterleaved(
  scenarios: Scenario[],
  { runs, seconds, profileDirectory, onProgress }: RunnerOptions,
): Promise<Map<Entrant, Sample[]>> {
  const turns = scenarios.flatMap((scenario) =>
    scenario.entrants
      .filter((entrant) => missingFor(entrant) === undefined)
      .map((entrant) => ({ entrant, name: `${scenario.name}-${entrant.server.name}`, samples: [] as Sample[] })),
  );
  const standing = new Map<Entrant, Prepared>();

  try {
    for (const { entrant, name } of turns.filter(({ entrant }) => !entrant.workload.needsFreshServer)) {
      onProgress(`${name}: warming up`);
      const prepared = await prepare(name, entrant, profileDirectory);
      standing.set(entrant, prepared);
      await prepared.sample(Math.min(seconds, WARM_UP_SECONDS));
    }

    for (let round = 0; round < runs; round++) {
      for (const { entrant, name, samples } of turns) {
        const { timesAsLong = 1, runsPerSample = 1 } = entrant.workload;
        if (round % runsPerSample !== 0) continue;
        onProgress(`${name}: round ${round + 1} of ${runs}`);
        const prepared = standing.get(entrant) ?? (await prepare(name, entrant, profileDirectory));
        try {
          samples.push(await prepared.sample(seconds * timesAsLong));
        } finally {
          if (!standing.has(entrant)) await prepared.stop();
        }
      }
    }
    return new Map(turns.map(({ entrant, samples }) => [entrant, samples]));
  } finally {
    await Promise.all([...standing.values()].map(({ stop }) => stop()));
  }
}

async function prepare(name: string, { server, workload }: Entrant, profiles: string | undefined): Promise<Prepared> {
  const running = await server.start({ profileDirectory: profiles && join(profiles, name) });
  const pool = new ConnectionPool(running);
  const stop = (): Promise<void> => {
    pool.close();
    return running.stop();
  };
  try {
    const run = await supervise(name, pool, 0, workload.prepare(pool));
    return { stop, sample: (seconds) => supervise(name, pool, seconds, sample(run, seconds, running.pid)) };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function sample(run: Run, seconds: number, serverPid: number | undefined): Promise<Sample> {
  const readServerCpu = startCpuMeter(serverPid);
  const loadBefore = process.cpuUsage();
  const startMs = performance.now();
  const done = await run(() => performance.now() < startMs + seconds * 1000);
  const elapsedSeconds = (performance.now() - startMs) / 1000;
  const { user, system } = process.cpuUsage(loadBefore);
  const cpu = readServerCpu();
  const { count, ...figures } = typeof done === "number" ? { count: done } : done;
  if (count === undefined) return figures;
  return {
    perSecond: count / elapsedSeconds,
    serverCpuMicros: cpu && cpu.micros / count,
    serverCpuShare: cpu?.share,
    mainThreadShare: cpu?.mainThreadShare,
    loadCpuShare: (user + system) / 1e6 / elapsedSeconds,
    ...figures,
  };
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
