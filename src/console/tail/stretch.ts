import type { GapFragment, MessageFragment } from "../generated/operations.js";

export interface MessageRow {
  kind: "message";
  key: string;
  /** Its place in the log. */
  place: number;
  message: MessageFragment;
  /** If so, it lacks its headers and the end of its payload. */
  isClipped: boolean;
}

/** Something that happened just after `place`. */
export type Note = { key: string; place: number } & (
  | { kind: "gap"; gap: GapFragment }
  | { kind: "outage"; lostAt: number; backAt?: number }
  | { kind: "closed" }
);

export const MOST_MESSAGES = 2000;
const MOST_NOTES = 200;
const MOST_CHARACTERS = 8192;
const CLIPPED_CHARACTERS = 300;

/** An unbroken run of the messages that a tail selects, newest first. It grows at one end by shrinking at the other. */
export class Stretch {
  #messages: MessageRow[] = [];
  /** They outlast their neighbours, to be there when the user scrolls back. */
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
    return this.#messages.splice(MOST_MESSAGES).length > 0;
  }

  /** Takes them newest first, and returns whether newer ones had to go. */
  addOlder(messages: readonly MessageFragment[]): boolean {
    this.#messages.push(...messages.map(toRow));
    return this.#messages.splice(0, Math.max(0, this.#messages.length - MOST_MESSAGES)).length > 0;
  }

  hasRoomFor(count: number): boolean {
    return this.#messages.length + count <= MOST_MESSAGES;
  }

  clear(): void {
    this.#messages = [];
  }

  /** Replaces any note with the same key. */
  note(note: Note): void {
    this.#notes.set(note.key, note);
    for (const key of [...this.#notes.keys()].slice(0, -MOST_NOTES)) this.#notes.delete(key);
  }

  /** Notes beyond an end are left out while there may be messages between them and that end. */
  rows({ hasOlder, hasNewer }: { hasOlder: boolean; hasNewer: boolean }): (MessageRow | Note)[] {
    const low = hasOlder ? (this.oldest?.place ?? 0) : 0;
    const high = hasNewer ? (this.newest?.place ?? 0) : Infinity;
    const notes = [...this.#notes.values()].filter(({ place }) => place >= low && place <= high).reverse();
    return [...notes, ...this.#messages].sort((one, other) => other.place - one.place);
  }
}

function toRow(message: MessageFragment): MessageRow {
  const isClipped = message.payloadText.length + JSON.stringify(message.headers).length > MOST_CHARACTERS;
  // Copied, since a slice would keep the whole text alive.
  const clip = (): string => structuredClone(message.payloadText.slice(0, CLIPPED_CHARACTERS));
  const kept = isClipped ? { ...message, payloadText: clip(), headers: {} } : message;
  return { kind: "message", key: message.id, place: Number(message.id), message: kept, isClipped };
}
