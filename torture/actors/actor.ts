import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Gap, GrantList } from "tailwater";
import type { Entry, Seen } from "../history.js";
import type { Random } from "../random.js";

/** What each publisher, reader and worker is given. */
export interface Stage {
  name: string;
  /** Of a link of its own. */
  url: string;
  token: string;
  random: Random;
  record(entry: Entry): void;
  /** Aborts when the run is over. */
  signal: AbortSignal;
  latestClock(): number;
  /** How many confirmed messages the consumer's workers have yet to be given. */
  backlogOf(consumer: string): number;
  /** A reader that stays away until this resolves has missed something. */
  nextKeptMessage(): Promise<void>;
}

/** Goes on until the run is over. Ending sooner, or failing, is a problem. */
export type Actor = (stage: Stage) => Promise<unknown>;

/** Actors that have the same grants and servers. Each is a user of its own, unless they have a `user`. */
export interface Group {
  actors: Record<string, Actor>;
  grants: GrantList;
  user?: string;
  /** Where their links lead, if not to the brokers' HTTP ports. */
  reaches?: "application" | "ZeroMQ";
  /** Runs before any actor starts. */
  setUp?(admin: Admin): Promise<unknown>;
  /** Runs once the faults are over, and records what the group's rules need to know of the end. */
  finish?(admin: Admin): Promise<unknown>;
}

/** The run's own client, whose calls all come before or after the faults. */
export interface Admin {
  client: Client;
  record(entry: Entry): void;
  /** The options for one call. */
  inTime(): { signal: AbortSignal };
}

export interface WireMessage {
  id: string;
  payload: unknown;
}

export function seen({ id, payload }: WireMessage): Seen {
  return { id: Number(id), tag: String(payload) };
}

export function recordGap({ name: reader, record }: Stage, { afterId, throughId, reason }: Gap): void {
  record({ type: "gap", reader, afterId: Number(afterId), throughId: Number(throughId), reason });
}

/** Takes `step` again and again, with a rest of about `restMs` between, which keeps the load light. */
export async function repeat({ random, signal }: Stage, restMs: number, step: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await step();
    await sleep(random.between(0, 2 * restMs));
  }
}
