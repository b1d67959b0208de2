const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` when `signal` aborts, or at once if it has. Gives a function that stops listening. Each signal gets
 * one real listener, because Node warns of a leak at the eleventh.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (signal === undefined || signal.aborted) return () => {};
  const listeners = abortListeners.get(signal) ?? new Set();
  if (!abortListeners.has(signal)) {
    abortListeners.set(signal, listeners);
    signal.addEventListener("abort", () => {
      for (const each of listeners) each();
    });
  }
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Ends early, and without an error, when any of the signals aborts. */
export async function sleep(ms: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  const { promise, resolve } = deferred<void>();
  const timer = setTimeout(resolve, ms);
  const stops = signals.map((signal) => onAbort(signal, () => resolve()));
  await promise;
  clearTimeout(timer);
  for (const stop of stops) stop();
}

/** Runs `step` with a signal that aborts `graceMs` after `signal` does. */
export async function withGrace<Result>(
  signal: AbortSignal,
  graceMs: number,
  step: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const late = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const stopListening = onAbort(signal, () => {
    timer = setTimeout(() => late.abort(signal.reason), graceMs);
  });
  try {
    return await step(late.signal);
  } finally {
    stopListening();
    clearTimeout(timer);
  }
}

const FIRST_RETRY_WAIT_MS = 100;
export const DEFAULT_MAX_RETRY_WAIT_MS = 5000;

/** Doubles up to the cap. Half of it is random, so that clients who lost one broker do not all return together. */
export function retryWaitMs(failures: number, maxMs = DEFAULT_MAX_RETRY_WAIT_MS): number {
  return (Math.min(FIRST_RETRY_WAIT_MS * 2 ** (failures - 1), maxMs) * (1 + Math.random())) / 2;
}

export interface Deferred<Value> {
  promise: Promise<Value>;
  resolve(value: Value): void;
  reject(reason: unknown): void;
}

export function deferred<Value>(): Deferred<Value> {
  const parts = {} as Deferred<Value>;
  parts.promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}

/** Wakes every waiter at a change. It carries no value, so each checks its own condition again. */
export class ChangeSignal {
  #next: Deferred<void> | undefined;

  next(): Promise<void> {
    this.#next ??= deferred();
    return this.#next.promise;
  }

  notify(): void {
    this.#next?.resolve();
    this.#next = undefined;
  }
}

/** A generator that is waiting does not see `return()`. This calls `stop` first, which must end that wait. */
export function stoppable<Item>(
  generator: AsyncGenerator<Item, void>,
  stop: () => unknown,
): AsyncIterableIterator<Item> {
  return {
    next: () => generator.next(),
    async return() {
      await stop();
      return generator.return();
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
