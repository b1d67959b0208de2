import { hasCode } from "../model/errors.js";
import type { Store } from "../store/store.js";

/** If `error` is UNAVAILABLE, waits for the store. Rethrows any other error, or this one once `caller` has gone. */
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

/** Retries `step` while it fails with UNAVAILABLE, until `caller` has gone. */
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
