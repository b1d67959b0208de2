import type { Client } from "../client/client.js";
import type { SubscribeOptions, Subscription } from "../client/subscribe/subscription.js";
import type { Message, Published } from "../client/types.js";

/** What `publish` takes after each topic, as for Yoga's `createPubSub`: nothing, a payload, or an id and a payload. */
export type PubSubEvents = Record<string, [] | [unknown] | [string | number, unknown]>;

export interface PubSubOptions extends Omit<SubscribeOptions, "lastMessageId"> {
  /** Starts after this message. Null or absent: from now. It can be a GraphQL argument just as it came. */
  lastMessageId?: string | null;
}

type PayloadOf<Args> = Args extends [string | number, infer Payload]
  ? Payload
  : Args extends [infer Payload]
    ? Payload
    : null;
type SubscribeArgs<Args> = Args extends [infer Id, unknown]
  ? [id: Id, options?: PubSubOptions]
  : [options?: PubSubOptions];

/** A durable stand-in for Yoga's `createPubSub`, for a schema of your own. Payloads go through JSON. */
export class PubSub<Events extends PubSubEvents = PubSubEvents> {
  constructor(private readonly client: Client) {}

  /** Resolves once the event is on disk. Unlike Yoga's it can fail, so await it. */
  readonly publish = <Topic extends keyof Events & string>(
    topic: Topic,
    ...args: Events[Topic]
  ): Promise<Published> => {
    const [id, payload] = args.length === 2 ? args : [undefined, args[0]];
    return this.client.publish({ topic: topicFor(topic, id), payload });
  };

  /** The payloads, as Yoga's gives them. */
  readonly subscribe = <Topic extends keyof Events & string>(
    topic: Topic,
    ...args: SubscribeArgs<Events[Topic]>
  ): AsyncIterableIterator<PayloadOf<Events[Topic]>> => payloadsOf(this.messages(topic, ...args));

  /** The whole messages. Give your clients each one's `id`, so that they can send it back as `lastMessageId`. */
  readonly messages = <Topic extends keyof Events & string>(
    topic: Topic,
    ...args: SubscribeArgs<Events[Topic]>
  ): Subscription<Message<PayloadOf<Events[Topic]>>> => {
    const hasId = args[0] !== undefined && typeof args[0] !== "object";
    const [id, options] = (hasId ? args : [undefined, args[0]]) as [string | number | undefined, PubSubOptions?];
    return this.client.subscribe(topicFor(topic, id), {
      ...options,
      lastMessageId: options?.lastMessageId ?? undefined,
    });
  };
}

/**
 * The id becomes the last segment. It often comes from a client, so what would make it a wildcard, or several segments,
 * or no name at all, is percent-encoded. So are the same characters in the topic, except its dots.
 */
function topicFor(topic: string, id: string | number | undefined): string {
  const encode = (character: string): string =>
    `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const name = topic.replace(/^\$|[\s\p{Cc}\p{Cs}*>%]/gu, encode);
  return id === undefined ? name : `${name}.${String(id).replace(/[\s\p{Cc}\p{Cs}*>%.]/gu, encode) || "%"}`;
}

/** Not a generator, which would not hear `return()` while it waits, and would leak for each client that left. */
function payloadsOf<Payload>(messages: Subscription<Message<Payload>>): AsyncIterableIterator<Payload> {
  return {
    async next() {
      const result = await messages.next();
      return result.done ? result : { done: false, value: result.value.payload };
    },
    async return() {
      await messages.return();
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
