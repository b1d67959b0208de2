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
