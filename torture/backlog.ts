import type { Entry } from "./history.js";

/** The confirmed messages that one consumer's workers have not yet been given. */
export class Backlog {
  /** By tag. Each is true once it is confirmed. */
  readonly #unleased = new Map<string, boolean>();

  constructor(private readonly consumer: { name: string; topics: readonly string[] }) {}

  get size(): number {
    return [...this.#unleased.values()].filter(Boolean).length;
  }

  watch(entry: Entry): void {
    const { name, topics } = this.consumer;
    if (entry.type === "leased" && entry.consumer === name) this.#unleased.delete(entry.tag);
    if (entry.type === "sent")
      for (const { tag, topic } of entry.messages) if (topics.includes(topic)) this.#unleased.set(tag, false);
    if (entry.type === "confirmed")
      for (const { tag } of entry.messages) if (this.#unleased.has(tag)) this.#unleased.set(tag, true);
  }
}
