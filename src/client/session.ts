import { BrokerError, type ErrorCode, hasCode } from "../model/errors.js";
import { type Connection, ConnectionMonitor } from "./connection-state.js";
import { isOverLimit, PageSize } from "./sizes.js";
import type { GraphQLOperation, GraphQLResult, ResultError, Transport } from "./transport.js";
import { snapshot } from "./variables.js";
import { deferred, onAbort, retryWaitMs, sleep } from "./waiting.js";

const LONGEST_POLL_MS = 30_000;
const SHORT_POLL_INTERVAL_MS = 500;

/** A document with `$wait`, and the same without it, which the broker does not count among a socket's waits. */
export interface Poll {
  waiting: string;
  immediate: string;
}

/** Operations on a transport, as promises that can be aborted and retried. */
export class Session {
  readonly #closing = new AbortController();
  #pollMs = LONGEST_POLL_MS;
  /** Sends what has been held back for the rest of the turn, so that a later call does not overtake it. */
  sendHeldBack: (() => void) | undefined;
  /** Calls `send` between the publishes made so far and later ones. With `topic`, it waits only for those on that. */
  afterPublishes = <Value>(send: () => Promise<Value>, _signal?: AbortSignal, _topic?: string): Promise<Value> =>
    send();

  constructor(
    private readonly transport: Transport,
    readonly connection: Connection = new ConnectionMonitor({ status: "connected" }),
  ) {}

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /**
   * Sends it once, and resolves when it completes. An error thrown by `onResult` ends it. `onFailure` is called
   * synchronously at a failure, before the promise rejects.
   */
  async stream(
    operation: GraphQLOperation,
    signal: AbortSignal | undefined,
    onResult: (result: GraphQLResult) => void,
    onFailure?: (error: unknown) => void,
  ): Promise<void> {
    this.#throwIfAborted(signal);
    this.sendHeldBack?.();
    const { promise, resolve, reject } = deferred<void>();
    let isOver = false;
    const fail = (error: unknown): void => {
      if (!isOver) onFailure?.(error);
      isOver = true;
      reject(error);
    };
    const cancel = this.transport.send(operation, {
      next(result) {
        try {
          if (!isOver) onResult(result);
        } catch (error) {
          fail(error);
        }
      },
      fail: (errors) => fail(new OperationError(errors)),
      interrupted: () => fail(new ConnectionLostError()),
      complete: resolve,
    });
    const stops = [signal, this.closed].map((each) =>
      onAbort(each, () => {
        fail(each?.reason);
        // At once, so that an operation which replaces this one finds room under `--max-operations`.
        cancel();
      }),
    );
    try {
      await promise;
    } finally {
      if (isOver) cancel();
      for (const stop of stops) stop();
    }
  }

  /** Sends it once, and gives its data. */
  async data<Data>(operation: GraphQLOperation, signal: AbortSignal | undefined): Promise<Data> {
    let data: unknown;
    await this.stream(operation, signal, (result) => {
      data = dataOf(result);
    });
    return data as Data;
  }

  /** The value of the one root field, for a call that must not be repeated. */
  async once<Value>(query: string, variables: object, signal: AbortSignal | undefined): Promise<Value> {
    return Object.values(await this.data<object>({ query, variables: { ...variables } }, signal))[0];
  }

  /** The value of the one root field, for a call that is safe to repeat. */
  async repeatable<Value>(query: string, variables: object, signal: AbortSignal | undefined): Promise<Value> {
    const fixed = snapshot({ ...variables });
    return this.retrying(signal, () => this.once(query, fixed, signal));
  }

  /** `once` or `repeatable`, for a call that changes what becomes of publishes, and so must not overtake any. */
  async change<Value>(
    how: "once" | "repeatable",
    query: string,
    variables: object,
    signal: AbortSignal | undefined,
    topic?: string,
  ): Promise<Value> {
    const fixed = snapshot({ ...variables });
    return this.afterPublishes(() => this[how]<Value>(query, fixed, signal), signal, topic);
  }

  /** Like `repeatable`, for a page. Unless the variable `size` is given, the page is as short as the broker needs. */
  page<Value>(
    query: string,
    variables: object,
    size: "limit" | "first",
    signal: AbortSignal | undefined,
  ): Promise<Value> {
    const fixed = snapshot({ ...variables });
    return new PageSize(fixed[size] as number | undefined).fit((length) =>
      this.repeatable(query, { ...fixed, [size]: length }, signal),
    );
  }

  /** Like `repeatable`, with `$wait` as long as the broker allows. With no room for a wait, it sleeps and then polls. */
  async longPoll<Value>(
    poll: Poll,
    variables: object,
    signal: AbortSignal | undefined,
    longestMs = LONGEST_POLL_MS,
  ): Promise<Value> {
    for (;;) {
      const wait = Math.min(this.#pollMs, longestMs);
      try {
        return await this.repeatable(poll.waiting, { ...variables, wait }, signal);
      } catch (error) {
        if (isOverLimit(error, "maxOperations", "maxOperationsPerUser")) {
          await sleep(SHORT_POLL_INTERVAL_MS, signal, this.closed);
          return this.repeatable(poll.immediate, variables, signal);
        }
        if (!isOverLimit(error, "maxWait") || wait === 1) throw error;
        this.#pollMs = Math.ceil(wait / 2);
      }
    }
  }

  /** Retries `step` while the broker is unavailable. A long step calls `madeProgress` to reset the backoff. */
  async retrying<Result>(
    signal: AbortSignal | undefined,
    step: (madeProgress: () => void) => Promise<Result>,
  ): Promise<Result> {
    let failures = 0;
    const madeProgress = (): void => {
      failures = 0;
    };
    for (;;) {
      try {
        return await step(madeProgress);
      } catch (error) {
        if (!hasCode(error, "UNAVAILABLE")) throw error;
        await this.waitToRetry(error, ++failures, signal);
        this.#throwIfAborted(signal);
      }
    }
  }

  async waitToRetry(error: BrokerError, failures: number, signal?: AbortSignal): Promise<void> {
    // The transport has a wait of its own before it reconnects.
    if (failures > 1 || !(error instanceof ConnectionLostError))
      await sleep(retryWaitMs(failures), signal, this.closed);
  }

  close(reason = clientClosed()): Promise<void> {
    this.#closing.abort(reason);
    return this.transport.close();
  }

  #throwIfAborted(signal: AbortSignal | undefined): void {
    signal?.throwIfAborted();
    this.closed.throwIfAborted();
  }
}

/** The GraphQL errors that the broker answered with. Its code and message are those of the first. */
export class OperationError extends BrokerError {
  readonly #errors: readonly ResultError[];

  constructor(errors: readonly ResultError[]) {
    const { code = "INTERNAL", ...details } = errors[0]?.extensions ?? {};
    super(code as ErrorCode, errors[0]?.message ?? "The broker gave no reason.", { details });
    this.#errors = errors;
  }

  get errors(): readonly ResultError[] {
    return this.#errors;
  }
}

class ConnectionLostError extends BrokerError {
  constructor() {
    const message = "The link to the broker broke before it answered. Check whether the call took effect.";
    super("UNAVAILABLE", message, { details: { outcome: "unknown" } });
  }
}

export function clientClosed(): BrokerError {
  return new BrokerError("UNAVAILABLE", "The client has been closed. Create another.");
}

export function dataOf({ data, errors }: GraphQLResult): Record<string, unknown> {
  if (errors?.length || data == null) throw new OperationError(errors ?? []);
  return data;
}
