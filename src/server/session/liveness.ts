/** A silent peer is dropped after this many heartbeats, and one with results to read gets up to the second number. */
const SILENT_BEATS = { idle: 2, reading: 10 };
/** A peer that reads this many results in a heartbeat is never dropped. Each KiB counts as one more result. */
const RESULTS_PER_BEAT = 32;
const RESULTS_PER_PING = RESULTS_PER_BEAT * (SILENT_BEATS.reading - SILENT_BEATS.idle);

/**
 * Tells a dead peer from one that reads slowly. Megabytes of results can wait in the system's buffers, where we cannot
 * see them, with our heartbeat's ping behind them. So long runs of results get pings in between, and a peer that may
 * still be reading gets time to reach the next.
 */
export class Liveness {
  #silentBeats = 0;
  #allowedBeats = SILENT_BEATS.idle;
  #sent = 0;
  /** How many of those even the slowest reader has read by now. */
  #read = 0;
  #sentAtPing = 0;
  #sentAtMark = 0;

  /** Anything has come from the peer. */
  heard(): void {
    this.#silentBeats = 0;
  }

  /** Counts a result of a subscription. True if a ping should follow it. */
  sent(bytes: number): boolean {
    this.#sent += 1 + (bytes >> 10);
    if (this.#sent - this.#sentAtPing < RESULTS_PER_PING) return false;
    this.#sentAtPing = this.#sent;
    return true;
  }

  /** Remembers how much has been sent, for `readToMark`. */
  mark(): void {
    this.#sentAtMark = this.#sent;
  }

  /** The peer's application has shown that it has all that was sent before `mark`. */
  readToMark(): void {
    this.#read = Math.max(this.#read, this.#sentAtMark);
  }

  /** Call this at each heartbeat. False if the peer has been silent for too long. */
  beat(isBackedUp: boolean): boolean {
    // Results that are sent later are behind this heartbeat's ping, and cannot delay its answer.
    if (this.#silentBeats === 0) {
      const beatsToRead = Math.floor((this.#sent - this.#read) / RESULTS_PER_BEAT);
      this.#allowedBeats = Math.min(SILENT_BEATS.idle + beatsToRead, SILENT_BEATS.reading);
    }
    this.#read = Math.min(this.#read + RESULTS_PER_BEAT, this.#sent);
    this.#sentAtPing = this.#sent;
    return this.#silentBeats++ < (isBackedUp ? SILENT_BEATS.reading : this.#allowedBeats);
  }
}
