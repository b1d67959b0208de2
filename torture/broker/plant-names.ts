export const PLANT_NAMES = [
  "lose-tail",
  "overtake",
  "ignore-key-order",
  "hide-gaps",
  "forget-positions",
  "repeat",
  "end-leases-early",
  "drop-acks",
  "double-and-lose-schedules",
  "double-rate-limit",
  "ignore-owners",
  "ignore-revocations",
  "seek-too-far",
  "give-up-early",
  "discard-on-redrive",
  "skip-latest-values",
  "store-misfits",
] as const;

export type PlantName = (typeof PLANT_NAMES)[number];
