import type { Caller } from "../model/grants.js";
import type { Clock } from "../runtime/clock.js";
import type { Store } from "../store/store.js";
import type { ConnectedClient } from "./presence/connected-client.js";
import type { BrokerSettings } from "./settings.js";
import type { Counters } from "./stats/counters.js";

/** What every part of one broker shares. */
export interface BrokerDeps {
  readonly store: Store;
  readonly clock: Clock;
  readonly settings: BrokerSettings;
  readonly counters: Counters;
  /** Takes failures that no caller is waiting to hear of, and notices as text. */
  report(error: unknown): void;
}

/** A caller without its socket and signal, as a command takes it. */
export function plainCaller({ user, grants }: Caller): Caller {
  return { user, grants };
}

/** Runs a read once the caller can take its result, so that a caller's reads share one budget of memory. */
export type Backpressure = <Result>(read: () => Promise<Result>) => Promise<Result>;

/** A caller who may have to wait. */
export interface WaitingCaller extends Caller {
  /** Aborts when the caller has gone, or must be answered now. */
  readonly signal: AbortSignal;
  readonly withBackpressure: Backpressure;
  /** How many pages it will hold at once, or times it will copy one. Each gets that share of the bytes. Default 1. */
  pageCopies?: number;
  /** Its lasting connection, if it has one. */
  readonly client?: ConnectedClient;
  /** How a caller without one is listed while it waits. */
  readonly transport?: string;
}
