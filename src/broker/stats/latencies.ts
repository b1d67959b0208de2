export const LATENCY_BOUNDS_MS: readonly number[] = [0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000];

/** A histogram that is cheap enough to add to for each subscriber of each message. */
export class Latencies {
  /** For each bound, those above the one before and up to it. The last has all that are longer. */
  readonly counts = new Float64Array(LATENCY_BOUNDS_MS.length + 1);
  totalMs = 0;

  add(ms: number): void {
    let bucket = 0;
    while (bucket < LATENCY_BOUNDS_MS.length && ms > (LATENCY_BOUNDS_MS[bucket] as number)) bucket++;
    (this.counts[bucket] as number)++;
    // A clock can step back.
    if (ms > 0) this.totalMs += ms;
  }
}
