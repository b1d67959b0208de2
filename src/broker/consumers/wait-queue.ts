import { PatternSet } from "../../model/topics/topics.js";
import type { Leased } from "../../rules/consumers/lease.js";
import { atInstant, type CancelTimer } from "../../runtime/clock.js";
import { defer } from "../../runtime/event-loop.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import type { Watch } from "../log/message-window.js";

/** A worker's place in a line. */
export interface WaitingWorker {
  /** It is this worker's turn to look for work. */
  call(): void;
  state: "waiting" | "called" | "looking";
}

/** A consumer with `deleteWhenIdle` is marked as used this often in each such period, while workers wait on it. */
const TOUCHES_PER_IDLE_PERIOD = 3;
const SHORTEST_TOUCH_MS = 100;

/**
 * The workers on this broker that wait for one consumer's messages, first come first served.
 *
 * News of possible work calls only the first of them, and each who finds that there is more calls two others. So one
 * message costs one look however many wait, and a flood soon has them all at work.
 */
export class WaitQueue {
  /** A worker keeps its place until it gets work. Sent to the back for an empty look, some would never get any. */
  readonly #places = new Set<WaitingWorker>();
  /** Counts the news. The line is dry while the last look that came up empty began after all of it. */
  #news = 0;
  #dryAt = -1;
  #watch: { topics: string; watch: Watch } | undefined;
  #timer: { at: number; cancel: CancelTimer } | undefined;
  #touch: { everyMs: number; cancel: CancelTimer } | undefined;
  #isClosed = false;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly consumer: string,
    private readonly onTopics: (patterns: PatternSet) => void,
  ) {}

  /** There may be work. */
  readonly nudge = (): void => {
    this.#news++;
    this.#callNext();
  };

  /** Makes the next `wait` bring about a look, even if nothing is known to have changed. */
  doubt(): void {
    this.#news++;
  }

  /** Puts a worker at the back, unless it has a place already. */
  wait(place: WaitingWorker): void {
    place.state = "waiting";
    this.#places.add(place);
    if (this.#dryAt !== this.#news) this.#callNext();
  }

  leave(place: WaitingWorker): void {
    // A turn that was not used is passed on.
    if (this.#places.delete(place) && place.state !== "waiting") this.#callNext();
  }

  /** Runs a worker's look, and learns from it what to wait for. */
  async look(place: WaitingWorker, lease: () => Promise<Leased>): Promise<Leased> {
    const news = this.#news;
    place.state = "looking";
    const leased = await lease();
    if (this.#isClosed) return leased;
    if (leased.messages.length > 0) this.#places.delete(place);
    if (leased.ending === "dry") {
      this.#dryAt = Math.max(this.#dryAt, news);
    } else if (leased.messages.length > 0) {
      this.#dryAt = -1;
      this.#callNext();
      this.#callNext();
    } else {
      // The search goes on, and this worker's socket may back up before its next step.
      this.#giveTurn(place);
    }
    this.#watchTopics(leased);
    this.#wakeAt(leased.nextDueAt);
    this.#keepAlive(leased.deleteWhenIdleMs);
    return leased;
  }

  close(): void {
    this.#isClosed = true;
    this.#watch?.watch.close();
    this.#timer?.cancel();
    this.#touch?.cancel();
    if (this.#touch !== undefined) this.#markUsed();
  }

  #callNext(): void {
    for (const place of this.#places) {
      if (place.state !== "waiting") continue;
      this.#giveTurn(place);
      return;
    }
  }

  #giveTurn(place: WaitingWorker): void {
    place.state = "called";
    place.call();
    // A worker whose socket is backed up cannot look yet, and the others must not wait for it.
    defer(() => {
      if (place.state === "called" && this.#places.has(place)) this.#callNext();
    });
  }

  #watchTopics({ topics, head }: Leased): void {
    if (this.#watch?.topics === topics.join(" ")) return;
    this.#watch?.watch.close();
    const patterns = new PatternSet(topics);
    this.#watch = { topics: topics.join(" "), watch: this.log.window.watch(patterns, this.nudge) };
    this.onTopics(patterns);
    // Whatever was committed between the look and now was not watched for.
    if (this.log.head > head) this.nudge();
  }

  /** Looks can finish out of order, so only an earlier time replaces the one set. Too early costs one empty look. */
  #wakeAt(at: number | null): void {
    if (at === null || at >= (this.#timer?.at ?? Number.POSITIVE_INFINITY)) return;
    this.#timer?.cancel();
    const cancel = atInstant(this.deps.clock, at, () => {
      this.#timer = undefined;
      this.nudge();
    });
    this.#timer = { at, cancel };
  }

  /** Another broker's cleanup cannot see who is waiting here. */
  #keepAlive(idleMs: number | null): void {
    const everyMs =
      idleMs === null ? undefined : Math.max(Math.floor(idleMs / TOUCHES_PER_IDLE_PERIOD), SHORTEST_TOUCH_MS);
    if (everyMs === this.#touch?.everyMs) return;
    this.#touch?.cancel();
    this.#touch = undefined;
    if (everyMs !== undefined) this.#touchAfter(everyMs);
  }

  #touchAfter(everyMs: number): void {
    const { clock } = this.deps;
    const cancel = atInstant(clock, clock.now() + everyMs, () => {
      this.#markUsed();
      this.#touchAfter(everyMs);
    });
    this.#touch = { everyMs, cancel };
  }

  #markUsed(): void {
    const { store, clock, report } = this.deps;
    store.run("touchConsumer", { consumer: this.consumer }, clock.now()).catch(report);
  }
}
