import type { SubscribeOptions } from "../subscribe/subscription.js";
import type { CallOptions, PublishInput } from "../types.js";

/** What `publish` takes after each topic, as for Yoga's `createPubSub`: nothing, a payload, or an id and a payload. */
export type PubSubEvents = Record<string, [] | [unknown] | [string | number, unknown]>;

/** Turns payloads into JSON text and back, as superjson and devalue do. */
export interface Serializer {
  stringify(payload: never): string;
  parse(text: string): unknown;
}

export interface PubSubConfig {
  /** For payloads that plain JSON would change, such as dates and bigints. Publishers and subscribers need the same. */
  serializer?: Serializer;
}

export interface PubSubOptions extends Omit<SubscribeOptions, "lastMessageId"> {
  /** Starts after this message. Null or absent: from now. It can be a GraphQL argument just as it came. */
  lastMessageId?: string | null;
  /** False leaves this subscription out of `resumable`, so that it starts afresh after a reconnect. Default true. */
  resume?: boolean;
}

export interface PubSubPublishOptions extends CallOptions, Pick<PublishInput, "idempotencyKey" | "ttl" | "owner"> {}

/** What a subscriber gets for a published `Payload`. `IsSerialized` says whether the pub/sub has a serializer. */
export type Received<Payload, IsSerialized extends boolean> = IsSerialized extends true
  ? Payload
  : AfterJson<Payload, null>;

/** A value after a trip through JSON. `Absent` stands in for what JSON cannot write, such as a function. */
export type AfterJson<Value, Absent = null> = unknown extends Value
  ? Value
  : Value extends string | number | boolean | null
    ? Value
    : Value extends bigint
      ? number
      : Value extends NotJson
        ? Absent
        : Value extends { toJSON(): infer Json }
          ? AfterJson<Json, Absent>
          : Value extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
            ? Record<string, never>
            : Value extends readonly unknown[]
              ? { [Index in keyof Value]: AfterJson<Value[Index]> }
              : ObjectAfterJson<Value>;

type NotJson = undefined | symbol | ((...args: never[]) => unknown);

type ObjectAfterJson<Value> = {
  [Key in keyof Value as unknown extends Value[Key] ? Key : Value[Key] extends NotJson ? never : Key]: AfterJson<
    Value[Key],
    undefined
  >;
};
