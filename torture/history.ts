// What a run records. One process sees it all, so the order of the entries is the order in which things were seen.
import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import type { TrialEntry } from "./actors/trials/entries.js";

export type StoreKind = "sqlite" | "postgres";
export type Verdict = "ack" | "nack" | "extend";
/** What a reader has been through when it subscribes again. */
export type Interruption = "lost connection" | "restart" | "change of API process";

/** A message's tag is its payload, and is unique in the run. */
export interface Seen {
  id: number;
  tag: string;
}

export interface Occurrence extends Seen {
  createdAt: number;
}

/** What a repeating schedule says of itself. Its messages all have its tag. */
export interface Repeated {
  tag: string;
  createdAt: number;
  everyMs: number;
  publishedCount: number;
  lastMessageId: number;
}

export type Entry =
  | { type: "run"; seed: number; store: StoreKind; losesWrites?: boolean; plannedFaults: string[] }
  | { type: "fault"; fault: string; detail?: string }
  /** The latest of the brokers' clocks, before it struck and once it had been undone. */
  | { type: "fault over"; fault: string; fromClock: number; toClock: number }
  /** A standby whose log ends at `headId` is now the primary. Ids above that and below `lostBefore` are lost. */
  | { type: "promoted"; headId: number; lostBefore: number }
  /** Never recorded. The checker puts it in the place of a sighting of a lost message. */
  | { type: "lost" }
  | { type: "publisher"; publisher: string; keepsCallOrder: boolean }
  /** The messages of one call, recorded before its first try. */
  | { type: "sent"; publisher: string; messages: { tag: string; topic: string; key: string }[] }
  | { type: "confirmed"; publisher: string; messages: Seen[] }
  /** A reader is owed all that follows the first message that it receives. It is in the run to survive `mustSurvive`. */
  | {
      type: "reader";
      reader: string;
      topics: string[];
      mayRepeat: boolean;
      mustSurvive?: Interruption[];
      /** Set if its grants cover only what this publisher sends. */
      owner?: string;
    }
  /** Recorded before the reader subscribes again. */
  | { type: "back"; reader: string; after: Interruption }
  | ({ type: "received"; reader: string } & Seen)
  /** From a pub/sub that gives only payloads. */
  | { type: "received tag"; reader: string; tag: string }
  | { type: "gap"; reader: string; afterId: number; throughId: number; reason: string }
  | {
      type: "consumer";
      consumer: string;
      topics: string[];
      ordering: "NONE" | "KEY";
      ackTimeoutMs?: number;
      rateLimit?: { count: number; per: number };
    }
  | { type: "consumer gap"; consumer: string; afterId: number; throughId: number }
  | { type: "worker"; worker: string }
  | ({
      type: "leased";
      worker: string;
      consumer: string;
      receipt: string;
      /** The same for all that one pull or one batch of a subscription leased. */
      batch?: number;
      attempt: number;
      /** Null if the worker's library hides it and extends it. */
      endsAt: number | null;
      /** No broker's clock has read later than this yet. */
      clock: number;
    } & Seen)
  | { type: "settling"; receipt: string; verdict: Verdict }
  | { type: "settled"; receipt: string; verdict: Verdict; ok: boolean; endsAt?: number }
  /** The put of a single message, which was recorded as "sent", has been answered. */
  | { type: "scheduled"; tag: string; scheduleId: number; mayCancel: boolean }
  | { type: "cancelled"; tag: string; wasPending: boolean }
  /** The single schedules below `beforeId` are gone. `occurrences` were read from the log after `repeated`. */
  | { type: "schedules finished"; beforeId: number; repeated: Repeated[]; occurrences: Occurrence[] }
  /** The read of the log for "end" begins. Publishing and retention go on meanwhile. */
  | { type: "reading log" }
  /** The faults are over, and everyone has had the time to get as far as `throughId`. `log` is what the store holds. */
  | { type: "end"; throughId: number; log: Seen[] }
  | TrialEntry
  /** What no fault excuses, such as a broker that crashed by itself. */
  | { type: "problem"; text: string };

export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

/** Writes each entry at once, as a line of JSON, so that a run that dies leaves its history. */
export class Recorder {
  #file: number | undefined;
  readonly #startedAt = Date.now();

  constructor(
    path: string,
    private readonly watch: (entry: Entry) => void,
  ) {
    this.#file = openSync(path, "w");
  }

  readonly record = (entry: Entry): void => {
    if (this.#file === undefined) return;
    writeSync(this.#file, `${JSON.stringify({ ms: Date.now() - this.#startedAt, ...entry })}\n`);
    this.watch(entry);
  };

  /** Later entries are dropped: they are the noise of shutting down. */
  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }
}

export function readHistory(path: string): Entry[] {
  // Line by line, since a long history is more than one string can hold.
  const bytes = readFileSync(path);
  const entries: Entry[] = [];
  for (let start = 0, number = 1; start < bytes.length; number++) {
    const end = bytes.indexOf("\n", start) + 1 || bytes.length;
    const line = bytes.toString("utf8", start, end).trim();
    start = end;
    try {
      if (line !== "") entries.push(JSON.parse(line));
    } catch (cause) {
      throw new Error(`Line ${number} of ${path} is not JSON.`, { cause });
    }
  }
  return entries;
}
