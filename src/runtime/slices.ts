import type { LongWork } from "../model/long-work.js";
import { yieldToEventLoop } from "./event-loop.js";

const SLICE_MS = 10;

export type RunLongWork = <Result>(work: LongWork<Result>) => Result | Promise<Result>;

/**
 * Gives `work` a slice of each pass of the event loop. There is no promise if the first slice is enough. Otherwise
 * `whilePaused` gets the rest of the work, and can hold other things back until that has ended.
 */
export function inSlices<Result>(
  work: LongWork<Result>,
  whilePaused = (rest: Promise<Result>) => rest,
): Result | Promise<Result> {
  const untilMs = performance.now() + SLICE_MS;
  for (;;) {
    const step = work.next();
    if (step.done) return step.value;
    if (performance.now() > untilMs) return whilePaused(yieldToEventLoop().then(() => inSlices(work)));
  }
}
