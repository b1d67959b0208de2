import type { GapFragment, MessageFragment } from "../generated/operations.js";

export interface MessageRow {
  kind: "message";
  key: string;
  /** Its id, as a number to sort by. */
  logId: number;
  message: MessageFragment;
  /** If so, it lacks its headers and the end of its payload. */
  isClipped: boolean;
}

/** Something that happened just after `logId`. */
export type Note = { key: string; logId: number } & (
  | { kind: "gap"; gap: GapFragment }
  | { kind: "outage"; lostAt: number; backAt?: number }
  | { kind: "closed" }
);

export const MAX_MESSAGES = 2000;
const MAX_NOTES = 200;
const MAX_CHARACTERS = 8192;
const CLIPPED_CHARACTERS = 300;

/** Consecutive messages of a tail, newest first. Once it is full, adding at one end drops from the other. */
export class TailBuffer {
  #messages: MessageRow[] = [];
  /** Notes stay when the messages around them are dropped, so that they are there when the user scrolls back. */
  readonly #notes = new Map<string, Note>();

  get newest(): MessageRow | undefined {
    return this.#messages[0];
  }

  get oldest(): MessageRow | undefined {
    return this.#messages.at(-1);
  }

  /** Takes them oldest first, and returns whether older ones had to go. */
  addNewer(messages: readonly MessageFragment[]): boolean {
    this.#messages.unshift(...messages.map(toRow).reverse());
    return this.#messages.splice(MAX_MESSAGES).length > 0;
  }

  /** Takes them newest first, and returns whether newer ones had to go. */
  addOlder(messages: readonly MessageFragment[]): boolean {
    this.#messages.push(...messages.map(toRow));
    return this.#messages.splice(0, Math.max(0, this.#messages.length - MAX_MESSAGES)).length > 0;
  }

  hasRoomFor(count: number): boolean {
    return this.#messages.length + count <= MAX_MESSAGES;
  }

  clear(): void {
    this.#messages = [];
  }

  /** Replaces any note with the same key. */
  note(note: Note): void {
    this.#notes.set(note.key, note);
    for (const key of [...this.#notes.keys()].slice(0, -MAX_NOTES)) this.#notes.delete(key);
  }

  /** Notes beyond an end are left out while there may be messages between them and that end. */
  rows({ hasOlder, hasNewer }: { hasOlder: boolean; hasNewer: boolean }): (MessageRow | Note)[] {
    const low = hasOlder ? (this.oldest?.logId ?? 0) : 0;
    const high = hasNewer ? (this.newest?.logId ?? 0) : Infinity;
    const notes = [...this.#notes.values()].filter(({ logId }) => logId >= low && logId <= high).reverse();
    return [...notes, ...this.#messages].sort((one, other) => other.logId - one.logId);
  }
}

function toRow(message: MessageFragment): MessageRow {
  const isClipped = message.payloadText.length + JSON.stringify(message.headers).length > MAX_CHARACTERS;
  // Copied, since a slice would keep the whole text alive.
  const clip = (): string => structuredClone(message.payloadText.slice(0, CLIPPED_CHARACTERS));
  const kept = isClipped ? { ...message, payloadText: clip(), headers: {} } : message;
  return { kind: "message", key: message.id, logId: Number(message.id), message: kept, isClipped };
}
