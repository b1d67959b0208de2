import { afterRealDelay, currentPass, defer } from "./event-loop.js";

const MAX_TASKS_PER_PASS = 64;

export interface SchedulerOptions {
  /** How long its tasks may run in one pass of the event loop. With 0, one runs in each. */
  sliceMs: number;
  /** Tasks wait while this is false. Call `wake` when it may have changed. */
  canRun?(): boolean;
  /** After a pass in which its tasks ran for longer than this, the next waits a quarter as long as they took. */
  restsAfterMs?: number;
}

/** Shares the event loop among tasks of one kind, first come first served, and leaves the rest of each pass to others. */
export class Scheduler {
  readonly #waiting: (() => void)[] = [];
  readonly #slice: TimeSlice;
  #isScheduled = false;

  constructor(private readonly options: SchedulerOptions) {
    this.#slice = new TimeSlice(options.sliceMs);
  }

  /** Resolves on a later pass of the event loop. The task is the work that follows, and should be short. */
  next(): Promise<void> {
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      this.wake();
    });
  }

  /** Like `next`, but undefined if the task may run at once. */
  nowOrNext(): Promise<void> | undefined {
    return this.#waiting.length === 0 && this.#canRun() && this.#slice.tick() ? undefined : this.next();
  }

  /** Promise callbacks run between immediates, so each task is done before the next is considered. */
  wake(): void {
    if (this.#isScheduled || this.#waiting.length === 0 || !this.#canRun()) return;
    this.#isScheduled = true;
    let startedAt: number | undefined;
    for (let left = Math.min(this.#waiting.length, MAX_TASKS_PER_PASS); left > 0; left--) {
      defer(() => {
        startedAt ??= performance.now();
        if (this.#canRun() && this.#slice.tick()) this.#waiting.shift()?.();
      });
    }
    defer(() => {
      const tookMs = performance.now() - (startedAt as number);
      if (tookMs > (this.options.restsAfterMs ?? Number.POSITIVE_INFINITY)) afterRealDelay(this.#goOn, tookMs / 4);
      else this.#goOn();
    });
  }

  readonly #goOn = (): void => {
    this.#isScheduled = false;
    this.wake();
  };

  #canRun(): boolean {
    return this.options.canRun?.() ?? true;
  }
}

/** How much of one pass of the event loop some work may use. The step that exceeds it is finished. */
export class TimeSlice {
  #pass = -1;
  #spentMs = 0;
  #tickedAt: number | undefined;

  constructor(private readonly limitMs: number) {}

  get isSpent(): boolean {
    return this.#spentMs > this.limitMs && this.#pass === currentPass();
  }

  /** Runs `work`, and counts the time until it returns. */
  measure<Result>(work: () => Result): Result {
    const start = performance.now();
    try {
      return work();
    } finally {
      this.#renew();
      this.#spentMs += performance.now() - start;
    }
  }

  /** For work that goes on in promise callbacks: counts all the time since the last tick. False once it is spent. */
  tick(): boolean {
    this.#renew();
    const now = performance.now();
    this.#spentMs += now - (this.#tickedAt ?? now);
    this.#tickedAt = now;
    return !this.isSpent;
  }

  #renew(): void {
    if (this.#pass === currentPass()) return;
    this.#pass = currentPass();
    this.#spentMs = 0;
    this.#tickedAt = undefined;
  }
}
