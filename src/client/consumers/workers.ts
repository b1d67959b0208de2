import { messageOf } from "../../model/errors.js";
import type { Session } from "../session.js";
import { stoppable } from "../waiting.js";
import { Supply } from "./supply.js";
import type { ConsumeOptions, Delivery, Handler, HandlerOptions, Worker } from "./types.js";

/** A client's workers, in both their forms. */
export class Workers {
  readonly #shutdowns = new Set<() => Promise<void>>();

  constructor(private readonly session: Session) {}

  handle<Payload>(consumer: string, handler: Handler<Payload>, options: HandlerOptions): Worker {
    const supply = new Supply<Payload>(this.session, consumer, options);
    const lanes = Array.from({ length: options.concurrency ?? 1 }, () => handleInTurn(supply, handler));
    const done = Promise.all(lanes)
      .then(() => supply.close())
      .finally(() => this.#shutdowns.delete(stop));
    const stop = (): Promise<void> => {
      supply.stop();
      return done;
    };
    this.#shutdowns.add(stop);
    return Object.assign(done, { stop });
  }

  /** Nothing is leased until the loop starts. */
  iterate<Payload>(consumer: string, options: ConsumeOptions): AsyncIterableIterator<Delivery<Payload>> {
    const { session } = this;
    const shutdowns = this.#shutdowns;
    let supply: Supply<Payload> | undefined;
    let current: Delivery<Payload> | undefined;
    const shutDown = async (): Promise<void> => {
      if (supply === undefined) return;
      supply.stop();
      // A break and a throw look alike from here. A release would let a message that always throws return for ever.
      current?.nack({ reason: "The loop ended before the delivery was settled." });
      await supply.close().finally(() => shutdowns.delete(shutDown));
    };
    async function* deliveries(): AsyncGenerator<Delivery<Payload>, void> {
      supply = new Supply<Payload>(session, consumer, { ...options, concurrency: 1 });
      shutdowns.add(shutDown);
      try {
        for (current = await supply.take(); current !== undefined; current = await supply.take()) {
          yield current;
          supply.finished(current);
          current = undefined;
        }
      } finally {
        await shutDown();
      }
    }
    return stoppable(deliveries(), () => supply?.stop());
  }

  async stopAll(): Promise<void> {
    await Promise.allSettled([...this.#shutdowns].map((shutDown) => shutDown()));
  }
}

async function handleInTurn<Payload>(supply: Supply<Payload>, handler: Handler<Payload>): Promise<void> {
  for (let delivery = await supply.take(); delivery !== undefined; delivery = await supply.take()) {
    try {
      await handler(delivery);
      delivery.ack();
    } catch (error) {
      delivery.nack({ reason: messageOf(error) });
      supply.report(error, delivery);
    }
    supply.finished(delivery);
  }
}
