import { BrokerError, badInput } from "../../model/errors.js";
import { documentFor, PULLED } from "../fields.js";
import type { Session } from "../session.js";
import { gapError } from "../subscribe/subscription.js";
import type { Gap } from "../types.js";
import { Changes, onAbort, withGrace } from "../waiting.js";
import { readSettings } from "./consumer-settings.js";
import { type Leased, Leases } from "./leases.js";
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
export class Supply<Payload> {
  readonly #stopping = new AbortController();
  readonly #changes = new Changes();
  readonly #settler: Settler;
  readonly #leases: Leases;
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
    this.#leases = new Leases(this.#settler);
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
      else if (delivery.signal.aborted) this.#changes.announce();
      else {
        this.#started++;
        return delivery;
      }
    }
    return undefined;
  }

  finished(delivery: Delivery<Payload>): void {
    this.#leases.letGo(delivery.receipt);
    this.#started--;
    this.#changes.announce();
  }

  /** Leases no more, and gives back what has not been started. */
  stop(): void {
    const message = "The worker stopped before the broker answered. Its unsettled messages will be delivered again.";
    this.#stopping.abort(new BrokerError("UNAVAILABLE", message));
    for (const delivery of this.#unstarted.splice(0)) delivery.release();
    this.#changes.announce();
  }

  /** Waits for the broker to take the last verdicts. Throws what stopped it, if that was a failure. */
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
      this.#leases.setLength(settings.leaseMs);
      const room = this.#capacity - this.#started - this.#unstarted.length;
      if (room === 0) {
        await this.#changes.next();
        continue;
      }
      // With several in hand, the second would be handled before the retry of the first.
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

  /** Cancelling a pull strands what is already on its way, so one that will find work does not wait, and is awaited. */
  #pull(limit: number, expectsWork: boolean): Promise<Pulled> {
    const { session, consumer } = this;
    const { signal } = this.#stopping;
    if (!expectsWork) return session.longPoll(PULL, { consumer, limit }, signal);
    return withGrace(signal, this.#shutdownWaitMs, (late) =>
      session.repeatable(PULL.immediate, { consumer, limit }, late),
    );
  }

  async #accept({ deliveries, gap }: Pulled): Promise<void> {
    const held = deliveries.map((leased) => this.#leases.hold<Payload>(leased));
    try {
      if (gap !== null && this.options.onGap !== undefined) await this.options.onGap(gap);
      else if (gap !== null) this.report(gapError(gap, "pass onGap to hear of this. The worker goes on"));
    } finally {
      this.#unstarted.push(...held);
    }
    if (this.#isStopped) this.stop();
    this.#changes.announce();
  }
}

function checkCount(name: string, count: number, least: number): number {
  if (Number.isInteger(count) && count >= least) return count;
  throw badInput(`${name} is ${count}. Give a whole number of at least ${least}.`);
}
