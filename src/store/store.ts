import type { CommandName, InputOf, OutputOf } from "../rules/commands.js";
import type { ConsumerReads } from "../rules/consumer-rows.js";
import type { LogReads } from "../rules/log-reads.js";
import type { AckRow } from "../rules/tx.js";

/** The boundary between the rules and a database. It holds no policy. */
export interface Store {
  /**
   * Atomic, and resolves once synced. Calls that name the same lock take effect in the order made. Ids become visible
   * in order, so a reader who has seen 8 will never discover 7 later. One call's failure fails no other call.
   */
  run<Name extends CommandName>(name: Name, input: InputOf<Name>, now: number): Promise<OutputOf<Name>>;
  /** Sees all that was answered before the read began, and nothing that is not yet synced. */
  readonly reads: Reads;
  /** Set if other brokers may write to the same database. */
  readonly peers?: Peers;
  /** For people to read. It holds no secret. */
  readonly location: string;
  /** False while writes cannot succeed. */
  readonly isAvailable: boolean;
  /** Resolves when a call that failed with UNAVAILABLE is worth making again. Never, once the store is closed. */
  recovery(): Promise<void>;
  /** Finishes the calls already made, and refuses later ones. */
  close(): Promise<void>;
}

export type Reads = LogReads & ConsumerReads;

/** How a broker learns what the others have written. */
export interface Peers {
  /** A hint only says that it is worth looking. Any may be lost, but "poll" keeps coming while the store is there. */
  onHint(listener: (hint: Hint) => void): void;
  logStatus(): Promise<LogStatus>;
  /** Those numbered above `after` and up to `through`, in order. */
  acks(after: number, through: number, limit: number): Promise<AckRow[]>;
  /** For each of these consumers that exists, a value that changes whenever its workers might care. */
  consumerRevisions(names: readonly string[]): Promise<Map<string, number>>;
}

export type Hint =
  | { kind: "poll" }
  | { kind: "log" }
  /** `endedLeases` lists the messages whose leases may have ended. Null if that could be any. */
  | { kind: "consumer"; name: string; endedLeases: number[] | null };

export interface LogStatus {
  head: number;
  lastAck: number;
  /** The first id of the open run. */
  runStart: number;
  /** The database has restarted, moved or been restored since that run was opened, so it may have lost commits. */
  needsNewRun: boolean;
}
