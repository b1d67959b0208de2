import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster, Postmaster } from "../../bench/servers/postgres-process.js";
import { freezeTree, killTree, signalAll } from "../../bench/servers/process-tree.js";
import type { Disk } from "./disk.js";

const START_ATTEMPTS = 10;

/** The run's own Postgres. Its faults must not overlap each other. */
export class Postgres {
  #running: Postmaster | undefined;

  constructor(
    readonly cluster: Cluster,
    /** Set if the data folder is on one. */
    readonly disk?: Disk,
  ) {}

  /** Undefined while it is down. */
  get port(): number | undefined {
    return this.#running?.port;
  }

  /** While it is up. */
  get url(): string {
    return this.cluster.urlAt(this.port as number);
  }

  get pid(): number | undefined {
    return this.#running?.child.pid;
  }

  async start(): Promise<void> {
    for (let attempt = 1; this.#running === undefined; attempt++) {
      try {
        this.#running = await this.cluster.start();
      } catch (error) {
        // It refuses to start until the last of the killed processes has let go of the shared memory.
        if (attempt === START_ATTEMPTS) throw error;
        await sleep(300);
      }
    }
  }

  /** SIGKILL goes to all its processes. SIGINT is its own fast shutdown, and SIGQUIT its immediate one. */
  async stop(signal: "SIGKILL" | "SIGINT" | "SIGQUIT"): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    if (running === undefined) return;
    if (signal === "SIGKILL") killTree(running.child.pid as number);
    else running.child.kill(signal);
    await running.exited;
  }

  async pause(durationMs: number): Promise<void> {
    const pids = freezeTree(this.pid as number);
    await sleep(durationMs);
    signalAll(pids, "SIGCONT");
  }

  async close(): Promise<void> {
    await this.stop("SIGQUIT");
    await this.cluster.remove();
  }
}
