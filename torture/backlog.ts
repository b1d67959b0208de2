import type { Entry, EntryOf } from "./history.js";

/** The confirmed messages that one consumer's workers have not yet been given. */
export class Backlog {
  /** By tag. The second has their ids. */
  readonly #unconfirmed = new Set<string>();
  readonly #unleased = new Map<string, number>();

  constructor(private readonly consumer: EntryOf<"consumer">) {}

  get size(): number {
    return this.#unleased.size;
  }

  watch(entry: Entry): void {
    const { consumer: name, topics } = this.consumer;
    if (entry.type === "sent")
      for (const { tag, topic } of entry.messages) if (topics.includes(topic)) this.#unconfirmed.add(tag);
    if (entry.type === "confirmed")
      for (const { tag, id } of entry.messages) if (this.#unconfirmed.delete(tag)) this.#unleased.set(tag, id);
    if (entry.type === "leased" && entry.consumer === name) {
      this.#unconfirmed.delete(entry.tag);
      this.#unleased.delete(entry.tag);
    }
    if (entry.type === "promoted")
      for (const [tag, id] of this.#unleased) if (id > entry.headId) this.#unleased.delete(tag);
  }
}
