import type { Subscription } from "../subscribe/subscription.js";
import type { Message, Published } from "../types.js";
import { readPublishArguments, readSubscribeArguments } from "./arguments.js";
import type { EventBus } from "./event-bus.js";
import type { PubSubEvents, PubSubOptions, PubSubPublishOptions, Received } from "./types.js";

type PayloadOf<Args> = Args extends [string | number, infer Payload]
  ? Payload
  : Args extends [infer Payload]
    ? Payload
    : null;

/** A string or a number before the options would be taken for an id, so `undefined` goes in the id's position. */
type ArgsWithOptions<Args> = Args extends [infer Id, infer Payload]
  ? [id: Id, payload: Payload, options: PubSubPublishOptions | undefined]
  :
      | [id: undefined, payload: PayloadOf<Args>, options: PubSubPublishOptions | undefined]
      | [payload: Extract<PayloadOf<Args>, object>, options: PubSubPublishOptions];

type SubscribeArgs<Args> = Args extends [infer Id, unknown]
  ? [id: Id, options?: PubSubOptions]
  : [options?: PubSubOptions];

/** A durable stand-in for Yoga's `createPubSub`, for a schema of your own. */
export class PubSub<Events extends PubSubEvents = PubSubEvents, IsSerialized extends boolean = false> {
  readonly #bus: EventBus;

  /** Use `createPubSub`. */
  constructor(bus: EventBus) {
    this.#bus = bus;
  }

  /** Resolves once the event is on disk. Unlike Yoga's it can fail, so await it. */
  readonly publish = async <Topic extends keyof Events & string>(
    name: Topic,
    ...args: Events[Topic] | ArgsWithOptions<Events[Topic]>
  ): Promise<Published> => {
    const { topic, payload, options } = readPublishArguments(name, args);
    return this.#bus.publish(topic, payload, options);
  };

  /** The payloads, as Yoga's gives them. */
  readonly subscribe = <Topic extends keyof Events & string>(
    name: Topic,
    ...args: SubscribeArgs<Events[Topic]>
  ): AsyncIterableIterator<Received<PayloadOf<Events[Topic]>, IsSerialized>> => {
    const { topic, options } = readSubscribeArguments(name, args);
    return this.#bus.subscribe([topic], options, "payloads");
  };

  /** The whole messages, each with its `id`, `owner` and `createdAt`. */
  readonly messages = <Topic extends keyof Events & string>(
    name: Topic,
    ...args: SubscribeArgs<Events[Topic]>
  ): Subscription<Message<Received<PayloadOf<Events[Topic]>, IsSerialized>>> => {
    const { topic, options } = readSubscribeArguments(name, args);
    return this.#bus.subscribe([topic], options, "messages");
  };
}
