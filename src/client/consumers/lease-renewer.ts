import { BrokerError } from "../../model/errors.js";
import { withPayload } from "../fields.js";
import type { SettleAction, Settler } from "./settler.js";
import type { Delivery } from "./types.js";

export type Leased = Pick<Delivery, "receipt" | "message" | "attempt" | "gap">;

const RENEWALS_PER_LEASE = 3;
/** Timers overflow past 24 days. */
const LONGEST_RENEWAL_WAIT_MS = 3_600_000;

/** Keeps leases alive. It goes by their length and not by `leaseEndsAt`, since the broker's clock is not ours. */
export class LeaseRenewer {
  /** By receipt. Each controller aborts its delivery's signal if the lease is lost. */
  readonly #leases = new Map<string, AbortController>();
  #renewalWaitMs = LONGEST_RENEWAL_WAIT_MS;
  #timer: ReturnType<typeof setInterval> | undefined;
  #isRenewing = false;

  constructor(private readonly settler: Settler) {}

  setLength(leaseMs: number): void {
    const waitMs = Math.min(leaseMs / RENEWALS_PER_LEASE, LONGEST_RENEWAL_WAIT_MS);
    if (waitMs === this.#renewalWaitMs) return;
    this.#renewalWaitMs = waitMs;
    if (this.#timer === undefined) return;
    clearInterval(this.#timer);
    this.#timer = setInterval(() => this.#renew(), waitMs);
    this.#renew();
  }

  track<Payload>({ receipt, message, attempt, gap }: Leased): Delivery<Payload> {
    const lost = new AbortController();
    this.#leases.set(receipt, lost);
    this.#timer ??= setInterval(() => this.#renew(), this.#renewalWaitMs);
    let outcome: Promise<boolean> | undefined;
    const settle = (action: SettleAction, options?: object): Promise<boolean> => {
      this.untrack(receipt);
      outcome ??= this.settler.settle(action, receipt, options).then((ok) => ok === true);
      return outcome;
    };
    return {
      message: withPayload(message),
      receipt,
      attempt,
      gap,
      signal: lost.signal,
      ack: () => settle("ack"),
      nack: ({ delay, reason, retry } = {}) => settle("nack", { delay, reason, retry }),
      release: () => settle("release"),
    };
  }

  /** Stops renewing it. */
  untrack(receipt: string): void {
    this.#leases.delete(receipt);
    if (this.#leases.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async #renew(): Promise<void> {
    if (this.#isRenewing) return;
    this.#isRenewing = true;
    const renewOne = async (receipt: string): Promise<void> => {
      if ((await this.settler.settle("extend", receipt)) !== false) return;
      this.#leases.get(receipt)?.abort(new BrokerError("CONFLICT", "The lease was lost. Another worker may have it."));
      this.untrack(receipt);
    };
    await Promise.all([...this.#leases.keys()].map(renewOne));
    this.#isRenewing = false;
  }
}
