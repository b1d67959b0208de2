import type { RetentionReads } from "../../rules/ports/retention-rows.js";

/** Learns when all of a reader's topics are closed, and where their last message is. */
export class ClosingTracker {
  /** By topic. It outlasts the topic, which may be collected as soon as it closes. Most readers never need it. */
  #closed: Map<string, number> | undefined;
  #hasLooked = false;

  constructor(private readonly topics: readonly string[]) {}

  get #lastIds(): Map<string, number> {
    this.#closed ??= new Map();
    return this.#closed;
  }

  note(topic: string, lastMessageId: number): void {
    if (this.topics.includes(topic)) this.#lastIds.set(topic, lastMessageId);
  }

  get hasLooked(): boolean {
    return this.#hasLooked;
  }

  /** As far as is known. `lastId` makes sure. */
  get areAllClosed(): boolean {
    return this.#closed?.size === this.topics.length;
  }

  /** The id of the last message on any of the topics, if they are all closed. */
  async lastId(reads: RetentionReads): Promise<number | undefined> {
    await this.look(reads);
    return this.areAllClosed ? Math.max(...this.#lastIds.values()) : undefined;
  }

  /** Finds the closings that came before `note` could hear of them. */
  async look(reads: RetentionReads): Promise<void> {
    const noted = new Map(this.#closed);
    for (const { name, closedAt, lastMessageId } of await reads.topics(this.topics)) {
      if (closedAt !== null) this.#lastIds.set(name, lastMessageId);
      // It was deleted and begun again. A closing that was noted during the read is newer than the row.
      else if (noted.has(name) && noted.get(name) === this.#lastIds.get(name)) this.#lastIds.delete(name);
    }
    this.#hasLooked = true;
  }
}
