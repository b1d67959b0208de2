import type { PatternSet } from "../../model/topics/topics.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import { WaitQueue } from "./wait-queue.js";

/** A worker that is attached to a consumer's wait queue, whether or not it is waiting just now. */
export interface QueueMember {
  /** The leases of these messages may have ended. Null: of any. */
  onChange(endedLeases: ReadonlySet<number> | null): void;
  /** The consumer's topics, once they are known and whenever they change. */
  onTopics(patterns: PatternSet): void;
}

interface Entry {
  readonly queue: WaitQueue;
  readonly members: Set<QueueMember>;
  patterns?: PatternSet;
  revision?: number;
}

const DELETED_REVISION = -1;

/** A wait queue for each consumer that has workers on this broker. Other consumers cost nothing. */
export class WaitQueues {
  readonly #entries = new Map<string, Entry>();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
  ) {}

  has(consumer: string): boolean {
    return this.#entries.has(consumer);
  }

  join(consumer: string, member: QueueMember): WaitQueue {
    const entry: Entry = this.#entries.get(consumer) ?? {
      members: new Set(),
      queue: new WaitQueue(this.deps, this.log, consumer, (patterns) => {
        entry.patterns = patterns;
        for (const each of entry.members) each.onTopics(patterns);
      }),
    };
    this.#entries.set(consumer, entry);
    entry.members.add(member);
    if (entry.patterns !== undefined) member.onTopics(entry.patterns);
    return entry.queue;
  }

  leave(consumer: string, member: QueueMember): void {
    const entry = this.#entries.get(consumer);
    if (!entry?.members.delete(member) || entry.members.size > 0) return;
    entry.queue.close();
    this.#entries.delete(consumer);
  }

  /** The consumer may have work. */
  wake(consumer: string): void {
    this.#entries.get(consumer)?.queue.wake();
  }

  /** Anything about the consumer may have changed. */
  changed(consumer: string, endedLeases: readonly number[] | null = null): void {
    const entry = this.#entries.get(consumer);
    if (entry === undefined) return;
    entry.queue.wake();
    const ended = endedLeases && new Set(endedLeases);
    for (const member of entry.members) member.onChange(ended);
  }

  /** Finds the changes that other brokers made, in case their hints were lost. */
  async poll(): Promise<void> {
    if (this.#entries.size === 0) return;
    const names = [...this.#entries.keys()];
    const revisions = await this.deps.store.peers?.consumerRevisions(names);
    for (const name of names) {
      const entry = this.#entries.get(name);
      const revision = revisions?.get(name) ?? DELETED_REVISION;
      if (entry === undefined || entry.revision === revision) continue;
      entry.revision = revision;
      this.changed(name);
    }
  }
}
