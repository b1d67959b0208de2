export type { Clock } from "./broker/clock.js";
export * from "./client/index.js";
export {
  type BrokerOptions,
  EmbeddedBroker,
  type ListenOptions,
  type MountOptions,
  openBroker,
} from "./embedded/embedded-broker.js";
export type { PubSub, PubSubEvents, PubSubOptions } from "./embedded/pub-sub.js";
