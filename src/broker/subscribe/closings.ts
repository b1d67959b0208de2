import type { RetentionReads } from "../../rules/ports/retention-rows.js";

/** Learns when all of a reader's topics are closed, and where their last message is. */
export class ClosingTracker {
  /**
   * Each closed topic's last message id. Kept here because cleanup may delete the topic as soon as it closes. Created
   * on first use, since most readers never see a closing.
   */
  #closed: Map<string, number> | undefined;
  isLoaded = false;

  constructor(private readonly topics: readonly string[]) {}

  get #lastIds(): Map<string, number> {
    this.#closed ??= new Map();
    return this.#closed;
  }

  note(topic: string, lastMessageId: number): void {
    if (this.topics.includes(topic)) this.#lastIds.set(topic, lastMessageId);
  }

  /** From memory, so it may be stale. `lastId` checks the store. */
  get areAllClosed(): boolean {
    return this.#closed?.size === this.topics.length;
  }

  /** The closed topics that have no message after `id`. */
  closedThrough(id: number): string[] {
    return [...(this.#closed ?? [])].filter(([, lastId]) => lastId <= id).map(([topic]) => topic);
  }

  /** The id of the last message on any of the topics, if they are all closed. */
  async lastId(reads: RetentionReads): Promise<number | undefined> {
    await this.load(reads);
    return this.areAllClosed ? Math.max(...this.#lastIds.values()) : undefined;
  }

  /** Reads from the store the closings that happened before this tracker was listening. */
  async load(reads: RetentionReads): Promise<void> {
    const noted = new Map(this.#closed);
    for (const { name, closedAt, lastMessageId } of await reads.topics(this.topics)) {
      if (closedAt !== null) this.#lastIds.set(name, lastMessageId);
      // An open row means that the topic was deleted and recreated, unless its closing was noted during this read.
      else if (noted.has(name) && noted.get(name) === this.#lastIds.get(name)) this.#lastIds.delete(name);
    }
    this.isLoaded = true;
  }
}
