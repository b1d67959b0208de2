// The bounds of settings, for flags and for an embedding program's options alike.

export type Range = readonly [least: number, most: number];

const DAY_MS = 86_400_000;
/** Node takes a timer of over 24 days for one of 1 ms. */
const INTERVAL: Range = [10, DAY_MS];

/** Every setting that is a length of time, in milliseconds. */
export const DURATION_RANGES = {
  dbTimeout: [100, DAY_MS / 24],
  pollInterval: INTERVAL,
  cleanupInterval: INTERVAL,
  resumeWindow: [1000, 3650 * DAY_MS],
  maxHold: [0, 3650 * DAY_MS],
  maxWait: INTERVAL,
  heartbeat: INTERVAL,
  // Node gives a whole request five minutes, and refuses to give its headers longer.
  authTimeout: [10, 300_000],
} satisfies Record<string, Range>;

/** The numbers that are not simply from 1 up. */
export const NUMBER_RANGES = {
  port: [0, 65_535],
  dbConnections: [1, 1000],
  maxPayloadDepth: [1, 1000],
} satisfies Record<string, Range>;
