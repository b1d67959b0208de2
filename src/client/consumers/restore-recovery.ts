import { receiptWriter } from "../../model/consumers/receipt.js";
import { hasCode } from "../../model/errors.js";
import { HAS_POSITION } from "../fields.js";
import type { Session } from "../session.js";
import { SETTLE_ACTIONS } from "./settler.js";
import type { ConsumeOptions } from "./types.js";

/** What a worker does in case its broker comes back with an older copy of the log. */
export class RestoreRecovery {
  /** The consumer's position when it was last read. Everything up to it is settled. */
  #settledThrough: string | undefined;
  #highestId = 0;
  #wasInterrupted = false;
  #callsUnderWay = 0;

  constructor(
    private readonly session: Session,
    private readonly consumer: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Runs `work` again if the consumer may have gone in a restore, and `options` say how to make it. */
  async run(options: ConsumeOptions, work: (creation: ConsumeOptions) => Promise<void>): Promise<void> {
    const stopListening = this.session.connection.subscribe(({ status }) => {
      if (status !== "waiting") return;
      // One call is enough for an outage, since it is repeated until it is answered.
      if (this.#callsUnderWay === 0) this.#showHighestId();
      this.#wasInterrupted = true;
    });
    try {
      for (let creation = options; ; creation = { ...options, lastMessageId: this.#settledThrough }) {
        try {
          return await work(creation);
        } catch (error) {
          if (options.topics === undefined || !hasCode(error, "NOT_FOUND") || !(await this.#mayBeRestored()))
            throw error;
        }
      }
    } finally {
      stopListening();
    }
  }

  /** Call it once the consumer has been found or made. */
  started(settledThrough: string): void {
    this.read(settledThrough);
    this.#showHighestId();
  }

  read(settledThrough: string): void {
    this.#settledThrough = settledThrough;
  }

  pulled(deliveries: readonly { message: { id: string } }[]): void {
    this.#wasInterrupted = false;
    for (const { message } of deliveries) this.#highestId = Math.max(this.#highestId, Number(message.id));
  }

  /** Otherwise the consumer was deleted on purpose. A broker on Postgres can outlast a restore, and keep its links. */
  async #mayBeRestored(): Promise<boolean> {
    if (this.#settledThrough === undefined) return false;
    if (this.#wasInterrupted) return true;
    const lastMessageId = String(Math.max(Number.parseInt(this.#settledThrough, 10), this.#highestId));
    // An older broker refuses the question.
    return !(await this.session.repeatable(HAS_POSITION, { lastMessageId }, this.signal).catch(() => true));
  }

  /**
   * A broker reports a gap when it sees a receipt for a message that its log has lost. This receipt is of no lease, so
   * it changes nothing else.
   */
  #showHighestId(): void {
    const { session, consumer, signal } = this;
    if (this.#highestId === 0) return;
    this.#callsUnderWay++;
    const receipts = [receiptWriter({ consumer, epoch: 0, number: 0 })(this.#highestId)];
    session
      .repeatable(SETTLE_ACTIONS.extend, { receipts }, signal)
      // Whatever refuses this refuses the worker's pulls too, and is reported there.
      .catch(() => {})
      .finally(() => this.#callsUnderWay--);
  }
}
