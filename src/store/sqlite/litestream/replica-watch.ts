import { messageOf } from "../../../model/errors.js";
import type { ControlSocket } from "./control-socket.js";

const CHECK_INTERVAL_MS = 5000;
const MAX_LAG_MS = 15_000;

/** Reports once when the replica stops following the log, and once when it follows again. */
export class ReplicaWatch {
  isBehind = false;
  readonly #timer = setInterval(() => this.check(Date.now()), CHECK_INTERVAL_MS).unref();
  #sentAt = Date.now();
  #isAsking = false;
  #isClosed = false;

  constructor(
    private readonly socket: ControlSocket,
    private readonly report: (notice: string) => void,
  ) {}

  async check(now: number): Promise<void> {
    // If the last question is still unanswered, the time that it is taking counts as lag.
    const failure = this.#isAsking ? undefined : await this.#ask();
    const isLate = now - this.#sentAt > MAX_LAG_MS;
    const problem = failure ?? (isLate ? `the replica is over ${MAX_LAG_MS / 1000} seconds behind` : undefined);
    if (this.#isClosed || this.isBehind === (problem !== undefined)) return;
    this.isBehind = problem !== undefined;
    this.report(
      problem === undefined
        ? "Litestream is replicating the log again."
        : `Litestream is not replicating the log: ${problem}. What is stored meanwhile would be lost with the disk.`,
    );
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
  }

  /** Resolves to what went wrong, if anything did. */
  async #ask(): Promise<string | undefined> {
    this.#isAsking = true;
    try {
      // A Litestream that cannot read the WAL also has nothing left to send, so this shows that it can.
      await this.socket.sync();
      this.#sentAt = (await this.socket.lastSentAt()) ?? this.#sentAt;
      return undefined;
    } catch (error) {
      return messageOf(error);
    } finally {
      this.#isAsking = false;
    }
  }
}
