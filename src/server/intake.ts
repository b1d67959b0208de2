import { heapExceeded } from "../model/limits.js";
import { lastingHeapBytes } from "../runtime/heap.js";

/** Up to this size a request has a lane of its own, so that it never waits for the commit of a large one. */
export const SMALL_REQUEST_BYTES = 64 * 1024;
/** How long small requests may keep the event loop in one pass. The one that passes this is finished. */
const TIME_SLICE_MS = 10;
const MAX_TURNS_PER_PASS = 64;
/** After a large request that took longer than this, the next waits a quarter as long. */
const LONG_TURN_MS = 50;
/** An operation that may linger is not counted up to this weight. The limits on their number bound those. */
const LIGHT_WEIGHT = 32 * 1024;

/** Gives back what was taken. Call it once. */
export type Release = () => void;

interface Lane {
  readonly waiting: (() => void)[];
  readonly budget: number;
  held: number;
}

/**
 * Decides when a request that has arrived whole may be parsed, so that together they fit the heap and leave the event
 * loop to others. Until then a request is bytes outside the heap and holds nothing here, so a slow sender delays nobody.
 */
class Intake {
  readonly #small: Lane;
  readonly #large: Lane;
  readonly #lingeringBudget: number;
  readonly #lingeringByUser = new Map<string | null, number>();
  #lingering = 0;
  #sliceEnd: number | undefined;
  #isScheduled = false;
  #isResting = false;

  constructor(heapBytes: number) {
    this.#small = { waiting: [], budget: heapBytes / 16, held: 0 };
    this.#large = { waiting: [], budget: heapBytes / 16, held: 0 };
    this.#lingeringBudget = Math.floor(heapBytes / 6);
  }

  /** Undefined if it may be parsed now. Call `hold` before anything that waits for I/O. */
  turn(bytes: number): Promise<void> | undefined {
    const lane = this.#laneFor(bytes);
    if (lane === this.#small && lane.waiting.length === 0 && this.#smallHasRoom()) return undefined;
    return new Promise((resolve) => {
      lane.waiting.push(resolve);
      this.#schedule();
    });
  }

  /** For work that ends soon, whatever its client does. Others wait while too much is held. */
  hold(bytes: number, weight: number): Release {
    const lane = this.#laneFor(bytes);
    lane.held += weight;
    return () => {
      lane.held -= weight;
      if (lane.waiting.length > 0) this.#schedule();
    };
  }

  /** For an operation that lasts as long as its client likes. Nobody can wait for that, so past the budget it throws. */
  lodge(user: string | null, weight: number): Release | undefined {
    if (weight <= LIGHT_WEIGHT) return undefined;
    const own = this.#lingeringByUser.get(user) ?? 0;
    const isGreedy = user !== null && own > 0 && own + weight > this.#lingeringBudget / 2;
    if (isGreedy || this.#lingering + weight > this.#lingeringBudget) {
      const finding = `Large subscriptions and reads would hold too much memory${isGreedy ? " for one user" : ""}`;
      throw heapExceeded(finding, this.#lingeringBudget / (isGreedy ? 2 : 1), "End some, or send a smaller filter.");
    }
    this.#addLingering(user, weight);
    return () => this.#addLingering(user, -weight);
  }

  #addLingering(user: string | null, weight: number): void {
    const own = (this.#lingeringByUser.get(user) ?? 0) + weight;
    if (own === 0) this.#lingeringByUser.delete(user);
    else this.#lingeringByUser.set(user, own);
    this.#lingering += weight;
  }

  #laneFor(bytes: number): Lane {
    return bytes <= SMALL_REQUEST_BYTES ? this.#small : this.#large;
  }

  /** The slice begins with the first request of a pass of the event loop. */
  #smallHasRoom(): boolean {
    if (this.#small.held >= this.#small.budget) return false;
    if (this.#sliceEnd !== undefined) return performance.now() < this.#sliceEnd;
    this.#sliceEnd = performance.now() + TIME_SLICE_MS;
    setImmediate(() => {
      this.#sliceEnd = undefined;
    });
    return true;
  }

  /** Promise callbacks run between immediates, so each request has taken its hold before the next is let in. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    for (let left = Math.min(this.#small.waiting.length, MAX_TURNS_PER_PASS); left > 0; left--) {
      setImmediate(() => {
        if (this.#smallHasRoom()) this.#small.waiting.shift()?.();
      });
    }
    let largeStart: number | undefined;
    setImmediate(() => {
      if (!this.#canStartLarge) return;
      largeStart = performance.now();
      this.#large.waiting.shift()?.();
    });
    setImmediate(() => {
      this.#isScheduled = false;
      if (largeStart !== undefined) this.#restAfter(performance.now() - largeStart);
      const canStartSmall = this.#small.waiting.length > 0 && this.#small.held < this.#small.budget;
      if (canStartSmall || this.#canStartLarge) this.#schedule();
    });
  }

  get #canStartLarge(): boolean {
    return this.#large.waiting.length > 0 && this.#large.held < this.#large.budget && !this.#isResting;
  }

  /** Another client needs several passes of the event loop to be answered, and must not meet a long turn in each. */
  #restAfter(turnMs: number): void {
    if (turnMs < LONG_TURN_MS) return;
    this.#isResting = true;
    setTimeout(() => {
      this.#isResting = false;
      this.#schedule();
    }, turnMs / 4);
  }
}

/** One for the process, as the heap and the event loop are. */
export const intake = new Intake(lastingHeapBytes());
