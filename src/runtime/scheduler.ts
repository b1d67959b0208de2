/** How long readers that are behind may keep the event loop from sockets and commits. */
const TIME_SLICE_MS = 4;
const MAX_TURNS_PER_SLICE = 64;
/** How long live readers' filters may take in one pass before those readers have to take turns too. */
const UNSCHEDULED_MS = 20;

/** Shares the event loop among readers that are catching up, first come first served. */
export class Scheduler {
  readonly #waiting: (() => void)[] = [];
  #isScheduled = false;
  #spentMs = 0;

  /** Whether work that took no turn has had its share of this pass of the event loop, so that more of it should. */
  get isSpent(): boolean {
    return this.#spentMs >= UNSCHEDULED_MS;
  }

  /** Notes such work. */
  spend(ms: number): void {
    if (this.#spentMs === 0 && ms > 0) {
      setImmediate(() => {
        this.#spentMs = 0;
      });
    }
    this.#spentMs += ms;
  }

  /** Resolves on a later pass of the event loop. The work that follows should be short. */
  next(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      if (!this.#isScheduled) this.#schedule();
    });
  }

  /** Promise callbacks run between immediates, so each turn's work is done before the next one looks at the time. */
  #schedule(): void {
    this.#isScheduled = true;
    let sliceEnd: number | undefined;
    for (let left = Math.min(this.#waiting.length, MAX_TURNS_PER_SLICE); left > 0; left--) {
      setImmediate(() => {
        sliceEnd ??= performance.now() + TIME_SLICE_MS;
        if (performance.now() < sliceEnd) this.#waiting.shift()?.();
      });
    }
    setImmediate(() => {
      this.#isScheduled = false;
      if (this.#waiting.length > 0) this.#schedule();
    });
  }
}
