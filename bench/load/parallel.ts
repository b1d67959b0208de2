import { setTimeout as sleep } from "node:timers/promises";

const WAVE_SIZE = 100;
const POLL_INTERVAL_MS = 20;

/** Does the task for each item, a bounded number at a time. */
export function inWaves<Item>(items: Item[], task: (item: Item) => Promise<unknown>): Promise<void> {
  const remaining = items.values();
  return inParallel(WAVE_SIZE, async () => {
    for (const item of remaining) await task(item);
  });
}

export async function pollUntil(isDone: () => boolean | Promise<boolean>): Promise<void> {
  // Unreferenced, so that a wait which a failure has cut short does not keep the process alive.
  while (!(await isDone())) await sleep(POLL_INTERVAL_MS, undefined, { ref: false });
}

/** Runs `count` copies of a task side by side. */
export async function inParallel(count: number, task: () => Promise<void>): Promise<void> {
  await Promise.all(Array.from({ length: count }, task));
}

/** Keeps `inFlight` calls going, each of them at least once and then while there is time. Resolves to their number. */
export async function keepInFlight(
  inFlight: number,
  hasTime: () => boolean,
  call: () => Promise<unknown>,
): Promise<number> {
  let calls = 0;
  await inParallel(inFlight, async () => {
    do {
      await call();
      calls++;
    } while (hasTime());
  });
  return calls;
}
