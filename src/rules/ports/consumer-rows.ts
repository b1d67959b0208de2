import type { SelectionSpec } from "../../model/filter/selection.js";
import type { Gap } from "../../model/position.js";

export type Ordering = "NONE" | "KEY" | "ALL";

export interface ConsumerSettings extends SelectionSpec {
  ordering: Ordering;
  ackTimeoutMs: number;
  maxAttempts: number | null;
  backoffMs: readonly number[];
  maxInFlight: number;
  deleteWhenIdleMs: number | null;
}

/** A consumer is a high-water mark, and a hold on each message below it that is not done. */
export interface ConsumerRow {
  name: string;
  settings: ConsumerSettings;
  createdAt: number;
  lastPolledAt: number | null;
  lastUsedAt: number;
  /** Every message up to here is done, has a hold, or waits behind a `blocked` one. */
  reached: number;
  /** See `Lease`. */
  epoch: number;
  lastLease: number;
  /** Kept here so that most commands need not look for holds at all. */
  counts: Record<HoldState, number>;
  /** No hold is due before this. Null if none has a time. */
  nextDueAt: number | null;
  /** See `Position.lastRemovalSeen`. */
  lastRemovalSeen: number;
  /** A removal that came before all its holds, so that none up to it can have taken their messages. */
  heldSince: number;
  /** The last removal after which its holds were checked for messages that are gone. */
  reviewed: number;
  lastGap: Gap | null;
  /** Whether a worker has still to be told of `lastGap`. */
  hasUnreportedGap: boolean;
  /** See `ConsumerState.drop`. Absent until it has dropped one. */
  lastDroppedId?: number;
  /** Set while holds that a seek has voided are still being deleted. See `clearVoided`. */
  clearing?: { keepsDeadThrough: number };
}

export type HoldState =
  /** With a worker until `dueAt`. */
  | "leased"
  /** To be retried at `dueAt`. */
  | "delayed"
  /** To go out with the next pull. */
  | "ready"
  /** Was ready while another message had its key, as a redriven one can be. */
  | "parked"
  /** The first message that waits for its key. It stands for all the later ones with that key, which get no row. */
  | "blocked"
  | "dead";

export const UNSETTLED_STATES: readonly HoldState[] = ["leased", "delayed", "ready", "parked", "blocked"];

export interface Hold {
  messageId: number;
  key: string | null;
  state: HoldState;
  attempts: number;
  /** The number of its latest lease, or 0. */
  lease: number;
  /** Whether that lease's worker has nacked or released it. */
  isGivenBack: boolean;
  dueAt: number | null;
  reason: string | null;
  failedAt: number | null;
}

/** Holds come in order of message id, unless said otherwise. */
export interface ConsumerReads {
  consumer(name: string): Promise<ConsumerRow | undefined>;
  /** In byte order of name. */
  consumersAfter(name: string, limit: number): Promise<ConsumerRow[]>;
  /** Up to `limit` names, above `after`, of consumers whose `deleteWhenIdleMs` has passed since `lastUsedAt`. */
  idleConsumerNames(now: number, after: string, limit: number): Promise<string[]>;
  holds(consumer: string, messageIds: readonly number[]): Promise<Hold[]>;
  holdsIn(consumer: string, states: readonly HoldState[], after: number, limit: number): Promise<Hold[]>;
}

/** Written only under the consumer's lock. */
export interface ConsumerRows extends ConsumerReads {
  saveConsumer(consumer: ConsumerRow): Promise<void>;
  /** Those that the user made. No other transaction can add one until this one ends. */
  countConsumersOf(user: string): Promise<number>;
  /**
   * Waits for a sweep that is under way, and keeps the next from starting until this transaction ends. Call it before
   * making a consumer need messages that it did not, or a sweep could take them for settled while it leases them.
   */
  excludeCleanup(): Promise<void>;
  /** With its holds. */
  deleteConsumer(name: string): Promise<void>;
  /** The earliest first. */
  dueHolds(consumer: string, now: number, limit: number): Promise<Hold[]>;
  firstDueAt(consumer: string): Promise<number | undefined>;
  /** For each key, the first hold in each of `UNSETTLED_STATES`, in no order. */
  firstHoldsOfKeys(consumer: string, keys: readonly string[]): Promise<Hold[]>;
  /** Those up to `through` whose message is gone, other than leased and blocked ones. */
  orphanHolds(consumer: string, through: number, limit: number): Promise<Hold[]>;
  saveHolds(consumer: string, holds: readonly Hold[]): Promise<void>;
  deleteHolds(consumer: string, messageIds: readonly number[]): Promise<void>;
}
