import type { ConnectionPool } from "./load/pool.js";
import type { Server } from "./servers/server.js";

/** One kind of work, done by several contestants in turn. */
export interface Scenario {
  name: string;
  title: string;
  /** What is reported. The first is charted. */
  figures: Figure[];
  /** The first is the one that the targets are for. */
  entrants: Entrant[];
  targets: Target[];
}

/** A workload on a server process of its own. */
export interface Entrant {
  server: Server;
  workload: Workload;
  /** Set when its work is not the scenario's own, to say what it is. */
  note?: string;
}

export interface Target {
  figure: Figure;
  bound: "at least" | "above" | "at most" | "under";
  value: number;
  /** A server's name. With it, the value is a multiple of that entrant's median. */
  times?: string;
}

export type Figure =
  | "perSecond"
  | "p50Ms"
  | "p99Ms"
  | "residentKB"
  | "heapKB"
  | "seconds"
  | "lost"
  /** The server's CPU time, over all its threads, for each unit of work. */
  | "serverCpuMicros"
  /** These three are shares of one core. */
  | "serverCpuShare"
  | "mainThreadShare"
  | "loadCpuShare";

export type Sample = Partial<Record<Figure, number>>;

export interface Workload {
  /** What it needs and this machine lacks. */
  missing?: string;
  /** Each run gets a new server and no warm-up, and only one such server is up at a time. */
  needsFreshServer?: boolean;
  /** Stretches --seconds. */
  timesAsLong?: number;
  /** For slow work: it takes part in only one of this many rounds. */
  runsPerSample?: number;
  /** Connects and preloads, untimed. */
  prepare(pool: ConnectionPool): Promise<Run>;
}

/**
 * Starts new work while `hasTime()` holds, waits for all of it, checks it, and returns how much was done.
 * The whole call is timed, so work that a server has only queued never counts. A run may return figures of its own;
 * with a `count` among them it gets rates and CPU times too.
 */
export type Run = (hasTime: () => boolean) => Promise<number | (Sample & { count?: number })>;

export function missingFor({ server, workload }: Entrant): string | undefined {
  return server.missing ?? workload.missing;
}
