/** A result is cached for this many times as long as it took, so constant polling uses at most 5% of the time. */
const CACHE_FACTOR = 19;
const LONGEST_CACHE_MS = 60_000;
/** A count slower than this is refreshed in the background, and callers get the last result if it is recent. */
const SLOW_MS = 500;
const RECENT_MS = 3 * LONGEST_CACHE_MS;

/** A costly count that all callers share. It is made only when asked for, and less often the longer it takes. */
export class SharedCount<Value> {
  #last: { value: Value; endedAt: number; tookMs: number } | undefined;
  #underWay: Promise<Value> | undefined;

  constructor(
    private readonly count: () => Promise<Value>,
    /** Takes the failure of a count that nobody waited for. */
    private readonly report: (error: unknown) => void,
  ) {}

  async get(): Promise<Value> {
    const last = this.#last;
    if (last === undefined) return this.#recount();
    const ageMs = performance.now() - last.endedAt;
    if (ageMs < Math.min(last.tookMs * CACHE_FACTOR, LONGEST_CACHE_MS)) return last.value;
    if (last.tookMs < SLOW_MS || ageMs > RECENT_MS) return this.#recount();
    if (this.#underWay === undefined) this.#recount().catch(this.report);
    return last.value;
  }

  #recount(): Promise<Value> {
    this.#underWay ??= this.#timed().finally(() => {
      this.#underWay = undefined;
    });
    return this.#underWay;
  }

  async #timed(): Promise<Value> {
    const startedAt = performance.now();
    const value = await this.count();
    const endedAt = performance.now();
    this.#last = { value, endedAt, tookMs: endedAt - startedAt };
    return value;
  }
}
