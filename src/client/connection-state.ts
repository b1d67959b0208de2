import type { BrokerError } from "../model/errors.js";

export interface ConnectionState {
  /** "idle": there is no connection, and nothing needs one. "waiting": between attempts. */
  readonly status: "idle" | "connecting" | "connected" | "waiting" | "closed";
  /** Why the last attempt failed or the last connection broke, in one line. It stays until a connection is made. */
  readonly error?: BrokerError;
}

/** Fits React's `useSyncExternalStore`. */
export interface Connection {
  readonly state: ConnectionState;
  /** Calls `listener` at each change, until the function that this returns is called. */
  subscribe(listener: (state: ConnectionState) => void): () => void;
}

export class ConnectionMonitor implements Connection {
  readonly #listeners = new Set<(state: ConnectionState) => void>();

  constructor(public state: ConnectionState) {}

  readonly subscribe: Connection["subscribe"] = (listener) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  set(state: ConnectionState): void {
    this.state = state;
    // Deferred, so that a listener which throws or calls the client does not run in the middle of a state change.
    for (const listener of this.#listeners) queueMicrotask(() => this.#listeners.has(listener) && listener(state));
  }
}
