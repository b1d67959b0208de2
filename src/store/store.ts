import type { CommandName, InputOf, OutputOf } from "../rules/commands.js";
import type { ConsumerReads } from "../rules/consumer-rows.js";
import type { LogReads } from "../rules/log-reads.js";

/** The boundary between the rules and a database. It holds no policy. */
export interface Store {
  /**
   * Atomic, and resolves once synced. Calls that name the same lock take effect in the order made. Ids become visible
   * in order, so a reader who has seen 8 will never discover 7 later. One call's failure fails no other call.
   */
  run<Name extends CommandName>(name: Name, input: InputOf<Name>, now: number): Promise<OutputOf<Name>>;
  /** Sees all that was answered before the read began, and nothing that is not yet synced. */
  readonly reads: Reads;
  /** For people to read. It holds no secret. */
  readonly location: string;
  /** False while writes cannot succeed. */
  readonly isAvailable: boolean;
  /** Finishes the calls already made, and refuses later ones. */
  close(): Promise<void>;
}

export type Reads = LogReads & ConsumerReads;
