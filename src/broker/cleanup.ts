import type { CancelTimer } from "./clock.js";
import type { Consumers } from "./consumers/consumers.js";
import type { Runtime } from "./runtime.js";

/** Does a little work, and says whether there may be more. */
export type CleanupStep = () => Promise<boolean>;

/** Small enough that a publish which shares a commit with a step hardly notices. */
const ROWS_PER_STEP = 500;

/** Removes what has expired, in short steps, for as long as the broker runs. */
export class Cleanup {
  readonly #steps: CleanupStep[];
  #cancelTimer: CancelTimer;
  #running: Promise<void> | undefined;
  #isStopped = false;

  constructor(
    private readonly runtime: Runtime,
    consumers: Consumers,
  ) {
    const { store, clock, settings } = runtime;
    const limit = ROWS_PER_STEP;
    this.#steps = [
      () => store.run("sweepDedupeKeys", { limit }, clock.now()),
      () => store.run("sweepBookmarks", { limit, keepPerUser: settings.maxResumeRecords }, clock.now()),
      () => consumers.deleteIdle(),
    ];
    this.#cancelTimer = this.#schedule();
  }

  /** Resolves once nothing is left to remove. */
  async run(): Promise<void> {
    // The steps take turns, so that a long job does not hold up the others.
    const pending = [...this.#steps];
    for (let step = pending.shift(); step !== undefined && !this.#isStopped; step = pending.shift()) {
      if (await step().catch(this.runtime.report)) pending.push(step);
    }
  }

  /** Resolves once the step under way has finished. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#cancelTimer();
    await this.#running;
  }

  #schedule(): CancelTimer {
    return this.runtime.clock.after(this.runtime.settings.cleanupInterval, async () => {
      this.#running = this.run();
      await this.#running;
      if (!this.#isStopped) this.#cancelTimer = this.#schedule();
    });
  }
}
