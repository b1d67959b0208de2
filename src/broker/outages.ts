import { hasCode } from "../model/errors.js";
import type { Store } from "../store/store.js";

/** Waits out an outage of the store. Throws `error` on if it is anything else, or once `caller` has gone. */
export async function waitUntilAvailable(
  error: unknown,
  store: Store,
  caller: { readonly signal: AbortSignal },
): Promise<void> {
  if (!hasCode(error, "UNAVAILABLE") || caller.signal.aborted) throw error;
  const { signal } = caller;
  await new Promise<void>((resolve) => {
    const end = (): void => {
      signal.removeEventListener("abort", end);
      resolve();
    };
    signal.addEventListener("abort", end);
    store.recovery().then(end);
  });
  if (signal.aborted) throw error;
}

/** Tries `step` until the store is there for it. */
export async function retryWhileUnavailable<Result>(
  store: Store,
  caller: { readonly signal: AbortSignal },
  step: () => Promise<Result>,
): Promise<Result> {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      await waitUntilAvailable(error, store, caller);
    }
  }
}
