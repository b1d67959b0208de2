import type { ResumeRecord } from "../../broker/resume/resume-records.js";
import type { Position } from "../../model/position.js";

/** The subscription's last message has been sent, so its resume record can go once that has arrived. */
const FINISHED = "finished";
/** Bounds what a client that never answers can leave here. Beyond it, finished resume records are left to expire. */
const MAX_FINISHED = 1000;

/**
 * Learns what has reached a stock client. graphql-ws answers a ping with the same payload, and only after it has
 * handed every earlier result to the application. So a pong confirms all that was sent before its ping.
 */
export class Confirmations {
  /** Sent since the last ping. */
  #unasked = new Map<ResumeRecord, Position | typeof FINISHED>();
  /** Sent before the one outstanding ping. Empty if there is none. */
  #asked = new Map<ResumeRecord, Position | typeof FINISHED>();
  #isAwaitingPong = false;
  #pingNumber = 0;

  get isSettled(): boolean {
    return this.#unasked.size === 0 && this.#asked.size === 0;
  }

  get wantsPing(): boolean {
    return !this.#isAwaitingPong && this.#unasked.size > 0;
  }

  /** Results up to `position` are on their way. */
  sent(resumeRecord: ResumeRecord, position: Position): void {
    this.#unasked.set(resumeRecord, position);
  }

  /** There was nothing to send up to `position`, so it is safe as soon as the earlier results are. */
  skipped(resumeRecord: ResumeRecord, position: Position): void {
    if (this.#unasked.has(resumeRecord) || this.#asked.has(resumeRecord)) this.sent(resumeRecord, position);
    else resumeRecord.confirm(position);
  }

  /** A `complete` or an `error` is on its way. Until it arrives, the client may still come back. */
  finished(resumeRecord: ResumeRecord): void {
    this.forget(resumeRecord);
    resumeRecord.release();
    if (this.#unasked.size < MAX_FINISHED) this.#unasked.set(resumeRecord, FINISHED);
  }

  forget(resumeRecord: ResumeRecord): void {
    this.#unasked.delete(resumeRecord);
    this.#asked.delete(resumeRecord);
  }

  /** The ping to send behind everything noted so far, if one is due. */
  takePing(): string | undefined {
    if (!this.wantsPing) return undefined;
    [this.#asked, this.#unasked] = [this.#unasked, this.#asked];
    this.#isAwaitingPong = true;
    return `{"type":"ping","payload":{"confirm":${++this.#pingNumber}}}`;
  }

  /** A client may also send pongs unasked, as a heartbeat. Those confirm nothing. */
  pong(payload: Record<string, unknown> | null | undefined): void {
    if (!this.#isAwaitingPong || payload?.confirm !== this.#pingNumber) return;
    for (const [resumeRecord, position] of this.#asked) {
      if (position === FINISHED) resumeRecord.drop();
      else resumeRecord.confirm(position);
    }
    this.#asked.clear();
    this.#isAwaitingPong = false;
  }
}
