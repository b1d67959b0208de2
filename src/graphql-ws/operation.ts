import { AsyncLocalStorage } from "node:async_hooks";
import {
  type OperationScope,
  type ResumeRecord,
  SCOPE_STORAGE,
  type ScopedSubscription,
} from "../client/pub-sub/operation-scope.js";
import type { OperationIdentity } from "./identify-operation.js";

const globals = globalThis as { [SCOPE_STORAGE]?: AsyncLocalStorage<OperationScope> };
globals[SCOPE_STORAGE] ??= new AsyncLocalStorage();
const storage = globals[SCOPE_STORAGE];

/** Bounds what an operation that keeps subscribing can leave here. Records beyond it are left to expire. */
const MAX_RECORDS = 1000;
const DONE = { done: true, value: undefined } as const;

/** What an operation needs of its client's connection. */
export interface OperationHost {
  progressed(operation: Operation, subscription: ScopedSubscription): void;
  /** Its `complete` or `error` is being sent. */
  finished(operation: Operation): void;
  disconnect(): void;
}

/** One run of a client's subscription operation, with the pub/sub subscriptions that its resolvers have made. */
export class Operation implements OperationScope {
  isOpen = true;
  /**
   * False once a pong no longer shows that its messages arrived. A client ignores results after it has unsubscribed,
   * and operators that are ended by an error ask for more messages and throw them away.
   */
  canConfirm = true;
  readonly #subscriptions = new Set<ScopedSubscription>();
  /** Those of ended subscriptions too: resolvers that run again after a reconnect will need them. */
  readonly #records: ResumeRecord[] = [];
  /** How many subscriptions it has made to each topic. */
  readonly #counts = new Map<string, number>();
  /** Settles once the start of each subscription so far is on disk. Undefined if they all are. */
  #starting: Promise<unknown> | undefined;

  constructor(
    private readonly host: OperationHost,
    readonly id: string,
    private readonly identity: OperationIdentity | undefined,
  ) {}

  /** Pub/sub subscriptions made by `step`, or by anything that it starts, belong to this operation. */
  run<Result>(step: () => Result): Result {
    return storage.run(this, step);
  }

  /** What graphql-ws loops over in place of `source`. */
  results<Result>(source: AsyncIterable<Result>): AsyncIterableIterator<Result> {
    const iterator = source[Symbol.asyncIterator]();
    // An async generator may first subscribe in any call of `next`.
    const next = (): Promise<IteratorResult<Result>> => iterator.next();
    return {
      next: () => storage.run(this, next),
      return: async () => {
        // First, since a generator that is waiting for a message does not see `return()`.
        this.end();
        this.canConfirm = false;
        return (await iterator.return?.()) ?? DONE;
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  /** Runs `send` once the start of each subscription is on disk, which mostly is at once. */
  onceStarted<Result>(send: () => Result): Result | Promise<Awaited<Result>> {
    if (this.#starting === undefined) return send();
    return this.#starting.then(() => this.onceStarted(send)) as Promise<Awaited<Result>>;
  }

  nameRecords(topics: readonly string[]): Map<string, string> | undefined {
    if (this.identity === undefined) return undefined;
    const names = new Map<string, string>();
    for (const topic of new Set(topics)) {
      const count = this.#counts.get(topic) ?? 0;
      this.#counts.set(topic, count + 1);
      names.set(topic, `${this.identity.name}/${count}`);
    }
    return names;
  }

  add(subscription: ScopedSubscription, started: Promise<unknown> | undefined): void {
    this.#subscriptions.add(subscription);
    if (subscription.record === undefined) return;
    if (this.#records.length < MAX_RECORDS) this.#records.push(subscription.record);
    const starting = Promise.allSettled([this.#starting, started]).then(() => {
      if (this.#starting === starting) this.#starting = undefined;
    });
    this.#starting = starting;
  }

  remove(subscription: ScopedSubscription): void {
    this.#subscriptions.delete(subscription);
  }

  progressed(subscription: ScopedSubscription): void {
    this.host.progressed(this, subscription);
  }

  disconnect(): void {
    this.host.disconnect();
  }

  /** graphql-ws is about to tell the client that it is over, unless the client has ended it or gone. */
  finish(): void {
    this.end();
    this.host.finished(this);
  }

  /** Stops its subscriptions and keeps their records, since the client may come back. */
  end(): void {
    this.isOpen = false;
    for (const subscription of this.#subscriptions) subscription.stop();
  }

  get hasRecords(): boolean {
    return this.#records.length > 0;
  }

  /** The client is known to have finished with it. */
  drop(): void {
    this.end();
    this.canConfirm = false;
    // Many clients unsubscribe when they shut down, and come back under the same key.
    if (this.identity?.isKeyed) return;
    for (const record of this.#records.splice(0)) record.drop();
  }
}
