import type { PolicyInput } from "tailwater/client";

/** Every reader reads this one. */
export const COMMON_TOPIC = "kept.a";
/** Never removed, so no gap excuses missing one, and the log at the end must hold them all. */
export const KEPT = [COMMON_TOPIC, "kept.b"];
/** Removed as soon as the consumers are done with them. */
export const HELD = ["held.aged", "held.acked"];
/** Removed so soon that a reader who is away for a moment is overtaken. */
export const BRIEF = ["brief.capped", "brief.aged"];
/** For repeating schedules, whose messages share a tag. No reader or consumer takes it. */
export const REPEATING = "repeating";
/** The topics of the trials begin with this. Each has its own readers, and its own rule. */
export const TRIALS = "trials.";
/** The topics of `--load`. */
export const BULK_KEPT = "bulk.kept";
export const BULK_CAPPED = "bulk.capped";
export const NEVER_REMOVED = [...KEPT, BULK_KEPT];
export const ALL = [...KEPT, ...HELD, ...BRIEF];

export const POLICIES: PolicyInput[] = [
  // The clock is stepped forward by hours in all, and a retry must still find its idempotency key.
  { pattern: ">", maxAge: null, dedupeWindow: "365d" },
  { pattern: "held.aged", maxAge: "300ms" },
  { pattern: "held.acked", deleteWhenAcked: true },
  { pattern: "brief.capped", maxMessages: 2 },
  { pattern: "brief.aged", maxAge: "300ms" },
];
