import { BrokerError, badInput } from "../../model/errors.js";
import { documentFor, PULLED } from "../fields.js";
import type { Session } from "../session.js";
import { gapError } from "../subscribe/subscription.js";
import type { Gap } from "../types.js";
import { ChangeSignal, onAbort, withGrace } from "../waiting.js";
import { readSettings } from "./consumer-settings.js";
import { type Leased, LeaseRenewer } from "./lease-renewer.js";
import { Settler } from "./settler.js";
import type { Delivery, HandlerOptions } from "./types.js";

const PULL_ARGUMENTS = { consumer: "String!", limit: "Int" };
const PULL = {
  waiting: documentFor("mutation", "pull", { ...PULL_ARGUMENTS, wait: "Duration" }, PULLED),
  immediate: documentFor("mutation", "pull", PULL_ARGUMENTS, PULLED),
};
const MAX_PULL = 1000;
const SETTINGS_FRESH_MS = 1000;

interface Pulled {
  deliveries: Leased[];
  gap: Gap | null;
}

/** Leases a consumer's messages as there is room for them. Call `take` and `finished` for each, and then `close`. */
export class DeliveryQueue<Payload> {
  readonly #stopping = new AbortController();
  readonly #changes = new ChangeSignal();
  readonly #settler: Settler;
  readonly #renewer: LeaseRenewer;
  readonly #unstarted: Delivery<Payload>[] = [];
  readonly #capacity: number;
  readonly #shutdownWaitMs: number;
  readonly #pulling: Promise<void>;
  readonly #stopListening: () => void;
  #started = 0;
  #failure: { error: unknown } | undefined;

  constructor(
    private readonly session: Session,
    private readonly consumer: string,
    private readonly options: HandlerOptions,
  ) {
    const { concurrency = 1, prefetch = 0, shutdownWaitMs = 5000 } = options;
    this.#capacity = checkCount("concurrency", concurrency, 1) + checkCount("prefetch", prefetch, 0);
    this.#shutdownWaitMs = shutdownWaitMs;
    const shutdown = { signal: this.#stopping.signal, waitMs: shutdownWaitMs };
    this.#settler = new Settler(session, shutdown, (error) => this.report(error));
    this.#renewer = new LeaseRenewer(this.#settler);
    this.#stopListening = onAbort(options.signal, () => this.stop());
    this.#pulling = this.#pullUntilStopped().catch((error: unknown) => {
      if (!this.#isStopped) this.#failure = { error };
      this.stop();
    });
  }

  /** Undefined once it has stopped. */
  async take(): Promise<Delivery<Payload> | undefined> {
    while (!this.#isStopped) {
      const delivery = this.#unstarted.shift();
      if (delivery === undefined) await this.#changes.next();
      else if (delivery.signal.aborted) this.#changes.notify();
      else {
        this.#started++;
        return delivery;
      }
    }
    return undefined;
  }

  finished(delivery: Delivery<Payload>): void {
    this.#renewer.untrack(delivery.receipt);
    this.#started--;
    this.#changes.notify();
  }

  /** LeaseRenewer no more, and gives back what has not been started. */
  stop(): void {
    const message = "The worker stopped before the broker answered. Its unsettled messages will be delivered again.";
    this.#stopping.abort(new BrokerError("UNAVAILABLE", message));
    for (const delivery of this.#unstarted.splice(0)) delivery.release();
    this.#changes.notify();
  }

  /** Waits for the broker to answer the last acks and nacks. Throws what stopped it, if that was a failure. */
  async close(): Promise<void> {
    this.stop();
    this.#stopListening();
    await this.#pulling;
    await this.#settler.drain();
    if (this.#failure !== undefined) throw this.#failure.error;
  }

  report(error: unknown, delivery?: Delivery): void {
    try {
      if (this.options.onError === undefined) console.error(`Consumer ${this.consumer}:`, error);
      else this.options.onError(error, delivery);
    } catch (thrown) {
      this.#failure ??= { error: thrown };
      this.stop();
    }
  }

  get #isStopped(): boolean {
    return this.#stopping.signal.aborted;
  }

  async #pullUntilStopped(): Promise<void> {
    const { session, consumer } = this;
    const { signal } = this.#stopping;
    let settings = await readSettings(session, consumer, signal, this.options);
    let readAt = performance.now();
    let expectsWork = true;
    while (!this.#isStopped) {
      this.#renewer.setLength(settings.leaseMs);
      const room = this.#capacity - this.#started - this.#unstarted.length;
      if (room === 0) {
        await this.#changes.next();
        continue;
      }
      // With several leased at once, the second would be handled before the retry of the first.
      const limit = settings.isOneAtATime ? 1 : Math.min(room, MAX_PULL);
      const pulled = await this.#pull(limit, expectsWork);
      expectsWork = pulled.deliveries.length === limit;
      await this.#accept(pulled);
      if (pulled.deliveries.length > 0 && performance.now() - readAt > SETTINGS_FRESH_MS) {
        settings = await readSettings(session, consumer, signal);
        readAt = performance.now();
      }
    }
  }

  /**
   * Cancelling a pull leaves its messages leased to nobody. So a pull that expects work finishes even at a shutdown.
   */
  #pull(limit: number, expectsWork: boolean): Promise<Pulled> {
    const { session, consumer } = this;
    const { signal } = this.#stopping;
    if (!expectsWork) return session.longPoll(PULL, { consumer, limit }, signal);
    return withGrace(signal, this.#shutdownWaitMs, (late) =>
      session.repeatable(PULL.immediate, { consumer, limit }, late),
    );
  }

  async #accept({ deliveries, gap }: Pulled): Promise<void> {
    const tracked = deliveries.map((leased) => this.#renewer.track<Payload>(leased));
    try {
      if (gap !== null && this.options.onGap !== undefined) await this.options.onGap(gap);
      else if (gap !== null) this.report(gapError(gap, "pass onGap to hear of this. The worker goes on"));
    } finally {
      this.#unstarted.push(...tracked);
    }
    if (this.#isStopped) this.stop();
    this.#changes.notify();
  }
}

function checkCount(name: string, count: number, least: number): number {
  if (Number.isInteger(count) && count >= least) return count;
  throw badInput(`${name} is ${count}. Give a whole number of at least ${least}.`);
}
