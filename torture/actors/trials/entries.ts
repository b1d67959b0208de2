// What the trials record. The actor of each makes one call at a time, so its entries are in the order of its calls.

export type Outcome = "accepted" | "unanswered" | "UNAUTHENTICATED" | "FORBIDDEN" | "BAD_USER_INPUT";

/** A job that a trial's worker got, and what came of its verdict. */
export interface Job {
  id: number;
  /** Changes when the consumer is moved. */
  epoch: number;
  attempt: number;
  verdict: "ack" | "nack" | "none";
  ok: boolean;
  /** The verdict was answered before any broker's clock had reached the lease's end. */
  isInTime: boolean;
}

export interface SeekTrial {
  consumer: string;
  /** Of all the messages on its topic. */
  ids: number[];
  before: Job[];
  position: number;
  wasAnswered: boolean;
  /** Whether the broker then took the ack of a lease from before the seek. */
  tookOldAck: boolean;
  /** Until the consumer said that it was done. */
  after: Job[];
}

export function directionOf({ before, position }: SeekTrial): "back" | "forward" {
  return before.some(({ id }) => id > position) ? "back" : "forward";
}

export interface DeadLetterTrial {
  consumer: string;
  ids: number[];
  maxAttempts: number;
  /** Until the consumer said that it was done. */
  before: Job[];
  letters: { id: number; attempts: number }[];
  /** From the redrive until the consumer had no work and no dead letters. */
  after: Job[];
}

export type TrialEntry =
  /** Says that the run has this kind of trial, so enough of them must happen. */
  | { type: "trials"; of: "revocations" | "seeks" | "dead letters" | "latest values" | "types" }
  /** What a trial's topics hold at the end. */
  | { type: "trial log"; of: "revocations" | "types"; log: { id: number; tag: string; topic: string }[] }
  | { type: "revoking"; token: string }
  /** The revocation was answered a second ago. */
  | { type: "revoked"; token: string }
  /** If it is a publish, `tag` is its payload. */
  | { type: "guest asked"; token: string; tag: string; isGranted: boolean }
  | { type: "guest answered"; tag: string; outcome: Outcome }
  | { type: "guest received"; token: string; tag: string }
  | ({ type: "seek trial" } & SeekTrial)
  | ({ type: "dead letter trial" } & DeadLetterTrial)
  /** A null removes the key. */
  | { type: "setting value"; write: number; key: string; value: number | null }
  | { type: "value set"; write: number; id: number }
  /** The reader starts again with an empty copy. Its filter passes only values from `least`. */
  | { type: "new copy"; reader: string; least: number }
  | {
      type: "values";
      reader: string;
      values: { key: string; value: number | null }[];
      removed: string[];
      position: number;
      hasMore: boolean;
    }
  | { type: "types put" }
  | {
      type: "typed publish";
      tag: string;
      /** Null if the types that it met are not known. */
      fits: boolean | null;
      outcome: Outcome;
      /** What the readers' selection should give for it. */
      selected: string;
    }
  | { type: "typed reader"; reader: string; topics: string[] }
  | { type: "typed received"; reader: string; id: number; selected: string };
