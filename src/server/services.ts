import type { Broker } from "../broker/broker.js";
import type { Executor } from "../graphql/execute/executor.js";
import type { Authenticator } from "./access/authenticator.js";

/** What every transport works with. */
export interface Services {
  readonly broker: Broker;
  readonly executor: Executor;
  readonly authenticator: Authenticator;
  readonly heartbeatMs: number;
  /** Takes failures that no client is waiting to hear of. */
  report(error: unknown): void;
}
