import type { ConnectionPool } from "./load/pool.js";
import type { Server } from "./servers/server.js";

/** One comparison in the report: the subject's rate divided by the reference's. */
export interface Scenario {
  name: string;
  description: string;
  subject: Measurement;
  reference: Measurement;
  /** The lowest ratio that counts as met. */
  targetRatio?: number;
}

/** A workload on a server process of its own. Scenarios that name the same pair share its runs. */
export interface Measurement {
  server: Server;
  workload: Workload;
}

export interface Workload {
  name: string;
  /** What a run counts, in the plural. */
  unit: string;
  /** Connects and preloads, once and untimed. */
  prepare(pool: ConnectionPool): Promise<Run>;
}

/**
 * Starts new work while `hasTime()` holds, waits for all of it, checks it, and returns how much was done.
 * The whole call is timed, so work that a server has only queued never counts. A run that offers work at a fixed
 * rate returns how long each piece took instead.
 */
export type Run = (hasTime: () => boolean) => Promise<number | { latenciesMs: number[] }>;

export function measurementName({ server, workload }: Measurement): string {
  return `${server.name} ${workload.name}`;
}

export function missingFor({ subject, reference }: Scenario): string | undefined {
  return subject.server.missing ?? reference.server.missing;
}

export function canRun(scenario: Scenario): boolean {
  return missingFor(scenario) === undefined;
}
