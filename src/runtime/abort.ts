import { setMaxListeners } from "node:events";
import type { Clock } from "./clock.js";

/** For one operation. Each of its fields may listen, and past ten Node would warn of a leak that is none. */
export function operationController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

/** Calls `stop` when `signal` aborts, or after `waitMs` unless that is 0. The result calls it too, and ends the watch. */
export function stopWithin(clock: Clock, waitMs: number, signal: AbortSignal, stop: () => void): () => void {
  const cancelTimer = waitMs > 0 ? clock.after(waitMs, stop) : undefined;
  signal.addEventListener("abort", stop);
  return () => {
    stop();
    cancelTimer?.();
    signal.removeEventListener("abort", stop);
  };
}
