export type CancelTimer = () => void;

/** The broker's only source of time, so that tests can move it. */
export interface Clock {
  /** Epoch milliseconds. It may step in either direction. */
  now(): number;
  /** `delayMs` is at most a few weeks. */
  after(delayMs: number, callback: () => void): CancelTimer;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

/** Also how long a forward step of the clock can go unnoticed. */
const LONGEST_SLEEP_MS = 60_000;

/** Calls back once the clock reads `instant` or later, however far off that is. */
export function atInstant(clock: Clock, instant: number, callback: () => void): CancelTimer {
  let cancel: CancelTimer;
  const sleep = (): void => {
    const delayMs = Math.min(Math.max(instant - clock.now(), 0), LONGEST_SLEEP_MS);
    cancel = clock.after(delayMs, () => (clock.now() >= instant ? callback() : sleep()));
  };
  sleep();
  return () => cancel();
}
