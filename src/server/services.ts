import type { Broker } from "../broker/broker.js";
import type { Executor } from "../graphql/executor.js";

/** What every transport works with. */
export interface Services {
  readonly broker: Broker;
  readonly executor: Executor;
  readonly heartbeatMs: number;
  /** Takes failures that no client is waiting to hear of. */
  report(error: unknown): void;
}
