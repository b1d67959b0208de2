import { Client } from "./client.js";
import { type SocketOptions, SocketTransport } from "./socket/socket-transport.js";
import type { TopicMap } from "./typed/topic-types.js";
import type { TypedClient } from "./typed/typed-client.js";

/** A client that connects at its first call, and keeps a Node process alive only while a call or a loop is waiting. */
export function createClient(options?: SocketOptions): Client;
/** With the `Topics` that `tailwater types generate` writes, its calls know each payload from the topic. */
export function createClient<Types extends TopicMap<Types>>(options?: SocketOptions): TypedClient<Types>;
// A call takes the first overload that fits, and `ReturnType` the last.
export function createClient(options?: SocketOptions): Client;
export function createClient(options: SocketOptions = {}): Client {
  const transport = new SocketTransport(options);
  return new Client(transport, transport.connection);
}

export { BrokerError, type ErrorCode } from "../model/errors.js";
export { RawJson } from "../model/json/json.js";
export { parseJson } from "../model/json/parse.js";
export { escapeSegment } from "../model/topics/escape.js";
export type {
  ApplyOptions,
  ApplyResult,
  Config,
  ConfigChange,
  ConsumerConfig,
  ExportOptions,
  ScheduleConfig,
} from "./admin/config.js";
export type * from "./admin/types.js";
export type { Crawl } from "./catch-up/crawl.js";
export type { CrawlOptions, CrawlStatus, DeadPage, FetchedPage, PageContext } from "./catch-up/types.js";
export { Client } from "./client.js";
export type { Connection, ConnectionState } from "./connection-state.js";
export type * from "./consumers/types.js";
export type { CallbackOptions, PubSubEngine } from "./pub-sub/engine.js";
export type { PubSub } from "./pub-sub/pub-sub.js";
export type * from "./pub-sub/types.js";
export { codegenScalars } from "./scalars.js";
export type * from "./schedules/types.js";
export type { SocketOptions as ClientOptions } from "./socket/socket-transport.js";
export type { SubscribeOptions, Subscription } from "./subscribe/subscription.js";
export type * from "./transport.js";
export type { InputOn, MessageOn, TopicMap, TypedMessage } from "./typed/topic-types.js";
export type { DeliveryOf, PageOf, TypedClient } from "./typed/typed-client.js";
export type * from "./types.js";
export { variablesToJson } from "./variables.js";
