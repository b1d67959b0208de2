import type { Clock } from "../../src/runtime/clock.js";

/** A clock that moves only when the test moves it. */
export class TestClock implements Clock {
  #timers = new Set<{ dueIn: number; callback: () => void }>();

  constructor(private time = Date.parse("2030-01-01T00:00:00Z")) {}

  now() {
    return this.time;
  }

  get timerCount() {
    return this.#timers.size;
  }

  after(delayMs: number, callback: () => void) {
    const timer = { dueIn: delayMs, callback };
    this.#timers.add(timer);
    // A timer that is already due needs no push from the test.
    if (delayMs <= 0) setImmediate(() => this.#timers.delete(timer) && callback());
    return () => void this.#timers.delete(timer);
  }

  /** Lets time pass in one go, then fires the timers that came due, earliest first. */
  advance(ms: number) {
    this.time += ms;
    const timers = [...this.#timers].sort((a, b) => a.dueIn - b.dueIn);
    for (const timer of timers) timer.dueIn -= ms;
    for (const timer of timers) if (timer.dueIn <= 0 && this.#timers.delete(timer)) timer.callback();
  }

  /** Changes what the clock reads, as an operator or NTP would, without any time passing. */
  step(ms: number) {
    this.time += ms;
  }
}
