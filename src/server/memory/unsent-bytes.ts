import type { Duplex } from "node:stream";
import { setTimeout } from "node:timers";
import { DEFAULT_LIMITS } from "../../model/limits.js";
import { Queue } from "../../model/queue.js";
import { noteTraffic } from "../../runtime/heap-growth.js";
import { cacheSize, shareOfMemoryLimit } from "../../runtime/memory-limit.js";

/** How long a socket may keep results while other reads wait for the memory. */
const STALL_MS = 2000;
const CHECK_INTERVAL_MS = 250;
/** Some answers come of no read that could have waited, so enough of them pass any budget. */
const DROP_AT_TIMES_BUDGET = 2;

const budgetBytes = (): number => shareOfMemoryLimit(1 / 16);

/**
 * What waits to be sent on each socket. While the budget is used up, reads wait, and the sockets whose clients are not
 * reading are dropped. Those lose nothing, since a reader resumes from the log.
 */
export class UnsentBytes {
  #total = 0;
  /** Oldest first. */
  readonly #held = new Map<Duplex, { bytes: number; since: number }>();
  readonly #waiting = { light: new Queue<() => void>(), heavy: new Queue<() => void>() };
  #reads = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly drop: (socket: Duplex) => void) {}

  set(socket: Duplex, bytes: number): void {
    const held = this.#held.get(socket);
    const growth = bytes - (held?.bytes ?? 0);
    this.#total += growth;
    if (bytes === 0) this.#held.delete(socket);
    else if (held === undefined) this.#held.set(socket, { bytes, since: performance.now() });
    else held.bytes = bytes;
    if (growth > 0) noteTraffic(growth);
    if (growth < 0) this.#startWaiting();
    else if (growth > 0) this.#dropOldest(() => this.#total - bytes > budgetBytes() * DROP_AT_TIMES_BUDGET);
  }

  /** Runs a read once there is room for a page of results. Light ones go first, so that live readers pass replays. */
  async withRoom<Result>(read: () => Promise<Result>, weight: "light" | "heavy"): Promise<Result> {
    if (!this.#isAnyWaiting && this.#hasRoom) this.#reads++;
    else {
      this.#watchForStalls();
      await new Promise<void>((resolve) => this.#waiting[weight].push(resolve));
    }
    try {
      return await read();
    } finally {
      this.#reads--;
      this.#startWaiting();
    }
  }

  get #isAnyWaiting(): boolean {
    return this.#waiting.light.length + this.#waiting.heavy.length > 0;
  }

  get #hasRoom(): boolean {
    return this.#total + this.#reads * cacheSize(DEFAULT_LIMITS.maxPageBytes) < budgetBytes();
  }

  #startWaiting(): void {
    const { light, heavy } = this.#waiting;
    while (this.#isAnyWaiting && this.#hasRoom) {
      this.#reads++;
      (light.length > 0 ? light : heavy).shift()?.();
    }
  }

  #watchForStalls(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (!this.#isAnyWaiting) return;
      this.#dropOldest((since) => this.#total > budgetBytes() / 2 && performance.now() - since > STALL_MS);
      this.#watchForStalls();
    }, CHECK_INTERVAL_MS).unref();
  }

  #dropOldest(shouldDrop: (since: number) => boolean): void {
    for (const [socket, { since }] of this.#held) {
      if (!shouldDrop(since)) return;
      this.drop(socket);
    }
  }
}
