// Imported by name, these stay real when an application's tests fake the global timers. The broker yields with them,
// and would otherwise wait for the test to advance a clock.
import { setImmediate, setTimeout } from "node:timers";

/** Calls back once the event loop has dealt with the input and the commits that are ready. */
export const defer: (callback: () => void) => void = setImmediate;

export function yieldToEventLoop(): Promise<void> {
  return new Promise(defer);
}

/** For pacing the process. What a user can observe as time goes by the broker's `Clock`. */
export const afterRealDelay: (callback: () => void, delayMs: number) => void = setTimeout;

let pass = 0;
let callbacks: (() => void)[] | undefined;

/** A number that changes when this pass of the event loop ends. */
export function currentPass(): number {
  callbacks ??= awaitEndOfPass();
  return pass;
}

/** Like `defer`, but all callbacks share one immediate, and find every `TimeSlice` renewed. */
export function atEndOfPass(callback: () => void): void {
  callbacks ??= awaitEndOfPass();
  callbacks.push(callback);
}

function awaitEndOfPass(): (() => void)[] {
  const due: (() => void)[] = [];
  defer(() => {
    pass++;
    callbacks = undefined;
    for (const callback of due) callback();
  });
  return due;
}
