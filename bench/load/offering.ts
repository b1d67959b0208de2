import { setTimeout as sleep } from "node:timers/promises";

export interface Timing {
  sentAt: number;
  latencyMs: number;
}

/** Makes calls at a fixed rate. None waits for an earlier one, or a stall would hide the delays that it causes. */
export async function offer(
  perSecond: number,
  hasTime: () => boolean,
  call: () => Promise<unknown>,
): Promise<Timing[]> {
  const timings: Promise<Timing>[] = [];
  for (let dueAt = performance.now(); hasTime(); dueAt += 1000 / perSecond) {
    if (dueAt > performance.now()) await sleep(dueAt - performance.now());
    const sentAt = performance.now();
    timings.push(call().then(() => ({ sentAt, latencyMs: performance.now() - sentAt })));
  }
  return Promise.all(timings);
}
