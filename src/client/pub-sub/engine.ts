import { badInput, quote } from "../../model/errors.js";
import { toList } from "../fields.js";
import type { Subscription } from "../subscribe/subscription.js";
import { checkPublishOptions, topicFor } from "./arguments.js";
import type { EventBus } from "./event-bus.js";
import type { PubSubOptions, PubSubPublishOptions, Received } from "./types.js";

export interface CallbackOptions extends Omit<PubSubOptions, "resume"> {
  /** Called with what the callback throws, and with the error that ends the subscription. Default: `console.error`. */
  onError?: (error: unknown) => void;
}

/** A durable stand-in for the `PubSub` of graphql-subscriptions, which Apollo Server and NestJS applications use. */
export class PubSubEngine<Events extends object = Record<string, unknown>, IsSerialized extends boolean = false> {
  readonly #bus: EventBus;
  readonly #callbacks = new Map<number, Subscription<unknown>>();
  #lastId = 0;

  /** Use `createPubSubEngine`. */
  constructor(bus: EventBus) {
    this.#bus = bus;
  }

  /** Resolves once the event is on disk. It can fail, so await it. */
  async publish<Trigger extends keyof Events & string>(
    trigger: Trigger,
    payload: Events[Trigger],
    options: PubSubPublishOptions = {},
  ): Promise<void> {
    await this.#bus.publish(topicFor(trigger), payload, checkPublishOptions(options));
  }

  /** The payloads of all the triggers, in the order of publishing. */
  asyncIterableIterator<Payload = Received<Events[keyof Events], IsSerialized>>(
    triggers: string | readonly string[],
    options: PubSubOptions = {},
  ): AsyncIterableIterator<Payload> {
    const topics = toList(triggers).map((trigger) => topicFor(trigger));
    return this.#bus.subscribe(topics, options, "payloads");
  }

  /** The name that `asyncIterableIterator` had before version 3 of graphql-subscriptions. */
  asyncIterator<Payload = Received<Events[keyof Events], IsSerialized>>(
    triggers: string | readonly string[],
    options?: PubSubOptions,
  ): AsyncIterableIterator<Payload> {
    return this.asyncIterableIterator(triggers, options);
  }

  /**
   * Calls `onMessage` with each payload from now on, and gives an id for `unsubscribe`. `resumable` leaves it out,
   * since nothing says what a callback has passed on to a client.
   */
  async subscribe<Trigger extends keyof Events & string>(
    trigger: Trigger,
    onMessage: (payload: Received<Events[Trigger], IsSerialized>) => unknown,
    { onError = console.error, ...options }: CallbackOptions = {},
  ): Promise<number> {
    const topic = topicFor(trigger);
    if (typeof onMessage !== "function") throw badInput(`A subscription to ${quote(trigger)} needs a callback.`);
    const events = this.#bus.subscribe<never>([topic], { ...options, resume: false }, "payloads");
    await events.live;
    const id = ++this.#lastId;
    this.#callbacks.set(id, events);
    callForEach(events, onMessage, onError)
      .catch(onError)
      .finally(() => this.unsubscribe(id));
    return id;
  }

  unsubscribe(id: number): void {
    this.#callbacks.get(id)?.return();
    this.#callbacks.delete(id);
  }
}

async function callForEach<Payload>(
  payloads: AsyncIterable<Payload>,
  onMessage: (payload: Payload) => unknown,
  onError: (error: unknown) => void,
): Promise<void> {
  const call = async (payload: Payload): Promise<unknown> => onMessage(payload);
  // Not awaited, as in graphql-subscriptions, where a slow callback does not delay the next event.
  for await (const payload of payloads) call(payload).catch(onError);
}
