/**
 * What `resumable` offers to the pub/sub subscriptions that are made for one client's operation. The two may come from
 * different packages, so the interfaces in this file must stay compatible between releases.
 */
export interface OperationScope {
  /** False once the operation has ended. */
  readonly isOpen: boolean;
  /**
   * Names the resume records of one more subscription, by topic, alike each time that the operation is run.
   * Undefined if the client could not be recognised after a reconnect.
   */
  nameRecords(topics: readonly string[]): Map<string, string> | undefined;
  /** The operation sends nothing until `started` has settled, and ends the subscription when it ends itself. */
  add(subscription: ScopedSubscription, started: Promise<unknown> | undefined): void;
  /** The subscription has ended before the operation. */
  remove(subscription: ScopedSubscription): void;
  /** The subscription's `done` has moved, and needs the client's confirmation. */
  progressed(subscription: ScopedSubscription): void;
  /** This process has closed its link to the broker. Disconnects the client, which can then resume elsewhere. */
  disconnect(): void;
}

export interface ScopedSubscription {
  readonly record: ResumeRecord | undefined;
  /** The position up to which each message has been written to the client's socket, or filtered out. */
  readonly done: string | undefined;
  stop(): void;
}

/** One subscription's position, as the broker keeps it. */
export interface ResumeRecord {
  /** The client has everything up to `position`. */
  confirm(position: string): void;
  /** The client has finished with the operation, and will not come back to it. Call it after `stop`. */
  drop(): void;
}

/**
 * The global under which `tailwater/graphql-ws` keeps its AsyncLocalStorage. This module cannot import it, since it
 * also runs in browsers, and an application may hold two copies of this module.
 */
export const SCOPE_STORAGE: unique symbol = Symbol.for("tailwater.operationScope");

/** The operation for which the calling code is running, if `resumable` is serving one. */
export function currentScope(): OperationScope | undefined {
  const storage = (globalThis as { [SCOPE_STORAGE]?: { getStore(): OperationScope | undefined } })[SCOPE_STORAGE];
  const scope = storage?.getStore();
  return scope?.isOpen ? scope : undefined;
}
