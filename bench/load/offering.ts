import { setTimeout as sleep } from "node:timers/promises";

export interface Timing {
  dueAt: number;
  latencyMs: number;
}

/**
 * Makes calls at a fixed rate. None waits for an earlier one, and each is timed from when it was due,
 * or a stall would hide the delays that it causes.
 */
export async function offer(
  perSecond: number,
  hasTime: () => boolean,
  call: (dueAt: number) => Promise<unknown>,
): Promise<Timing[]> {
  const timings: Promise<Timing>[] = [];
  const startAt = performance.now();
  do {
    const dueAt = startAt + (timings.length * 1000) / perSecond;
    // A timer can fire a little early.
    while (dueAt > performance.now()) await sleep(dueAt - performance.now());
    timings.push(call(dueAt).then(() => ({ dueAt, latencyMs: performance.now() - dueAt })));
  } while (hasTime());
  return Promise.all(timings);
}
