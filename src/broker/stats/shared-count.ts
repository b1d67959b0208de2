/** A count is used again for this many times as long as it took, so that polling spends a twentieth of the time. */
const REST_FACTOR = 19;
const LONGEST_REST_MS = 60_000;
/** Nobody waits for a count that took longer than this last time, while the last result is recent. */
const SLOW_MS = 500;
const RECENT_MS = 3 * LONGEST_REST_MS;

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
    if (ageMs < Math.min(last.tookMs * REST_FACTOR, LONGEST_REST_MS)) return last.value;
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
