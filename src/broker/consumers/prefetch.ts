import { messageIdOf, parseReceipts } from "../../model/consumers/receipt.js";
import { atInstant, type CancelTimer } from "../../runtime/clock.js";
import { WakeSignal } from "../../runtime/wake-signal.js";
import type { BrokerDeps } from "../deps.js";

/** The leases that one subscription has out, which may be settled over any connection. */
export class Prefetch {
  readonly #endsAt = new Map<string, number>();
  readonly #wakeSignal = new WakeSignal();
  #isInDoubt = false;
  #isClosed = false;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly consumer: string,
    private readonly limit: number,
    /** All the broker's subscriptions' receipts, so that a settlement finds its subscription. */
    private readonly byReceipt: Map<string, Prefetch>,
  ) {}

  get room(): number {
    return this.limit - this.#endsAt.size;
  }

  /** For a new lease, or one that was extended. */
  hold(receipt: string, endsAt: number): void {
    if (this.#isClosed) return;
    this.#endsAt.set(receipt, endsAt);
    this.byReceipt.set(receipt, this);
    this.#wakeSignal.notify();
  }

  free(receipt: string): void {
    this.#endsAt.delete(receipt);
    this.byReceipt.delete(receipt);
    this.#wakeSignal.notify();
  }

  /** The leases of these messages, or with null of any, may have ended without this broker settling them. */
  doubt(messageIds: ReadonlySet<number> | null): void {
    if (messageIds !== null && ![...this.#endsAt.keys()].some((receipt) => messageIds.has(messageIdOf(receipt))))
      return;
    this.#isInDoubt = true;
    this.#wakeSignal.notify();
  }

  /** Waits until there is room. False once closed. */
  async hasRoom(): Promise<boolean> {
    const { clock } = this.deps;
    while (!this.#isClosed) {
      this.#wakeSignal.reset();
      const firstEnd = Math.min(...this.#endsAt.values());
      if (this.#isInDoubt || firstEnd <= clock.now()) {
        await this.#askStore();
      } else if (this.room > 0) {
        return true;
      } else {
        const cancel: CancelTimer = atInstant(clock, firstEnd, this.#wakeSignal.notify);
        await this.#wakeSignal.wait();
        cancel();
      }
    }
    return false;
  }

  close(): void {
    this.#isClosed = true;
    for (const receipt of this.#endsAt.keys()) this.free(receipt);
    this.#wakeSignal.notify();
  }

  async #askStore(): Promise<void> {
    const { store, clock } = this.deps;
    this.#isInDoubt = false;
    const texts = [...this.#endsAt.keys()];
    if (texts.length === 0) return;
    const receipts = parseReceipts(texts);
    const ids = receipts.map((receipt) => receipt.messageId);
    const stored = await store.reads.holds(this.consumer, ids).catch((error: unknown) => {
      this.#isInDoubt = true;
      throw error;
    });
    const holds = new Map(stored.map((hold) => [hold.messageId, hold]));
    for (const [index, { lease, messageId }] of receipts.entries()) {
      const text = texts[index] as string;
      const hold = holds.get(messageId);
      const endsAt = hold?.state === "leased" && hold.lease === lease.number ? (hold.dueAt as number) : 0;
      if (endsAt <= clock.now()) this.free(text);
      else if (this.#endsAt.has(text)) this.hold(text, endsAt);
    }
  }
}
