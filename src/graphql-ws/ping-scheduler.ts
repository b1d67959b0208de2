const PAUSE_PER_PING_MS = 4;
const LONGEST_PAUSE_MS = 2000;

/**
 * Sends the pings of all of a server's sockets in rounds. A ping and its pong cost more than a result does, so the
 * pause after a round grows with its size: a few clients confirm at once, and hundreds every two seconds.
 */
export class PingScheduler {
  #due: (() => void)[] = [];
  #pausedUntil = 0;

  /** Calls `ping` in a later pass of the event loop, and so after graphql-ws has written what it is sending now. */
  schedule(ping: () => void): void {
    if (this.#due.push(ping) === 1) setTimeout(() => this.#runRound(), this.#pauseLeftMs).unref();
  }

  get #pauseLeftMs(): number {
    return Math.max(this.#pausedUntil - performance.now(), 0);
  }

  #runRound(): void {
    const due = this.#due;
    this.#due = [];
    this.#pausedUntil = performance.now() + Math.min(due.length * PAUSE_PER_PING_MS, LONGEST_PAUSE_MS);
    for (const ping of due) ping();
  }
}
