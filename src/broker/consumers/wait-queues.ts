import type { PatternSet } from "../../model/topics/topics.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import { WaitQueue } from "./wait-queue.js";

/** A worker that is attached to a line, whether or not it is waiting just now. */
export interface Member {
  /** The leases of these messages may have ended. Null: of any. */
  onChange(endedLeases: ReadonlySet<number> | null): void;
  /** The consumer's topics, once they are known and whenever they change. */
  onTopics(patterns: PatternSet): void;
}

interface Entry {
  readonly queue: WaitQueue;
  readonly members: Set<Member>;
  patterns?: PatternSet;
  revision?: number;
}

const GONE = -1;

/** A line for each consumer that has workers attached here. Any other consumer costs nothing. */
export class WaitQueues {
  readonly #waitQueues = new Map<string, Entry>();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
  ) {}

  has(consumer: string): boolean {
    return this.#waitQueues.has(consumer);
  }

  join(consumer: string, member: Member): WaitQueue {
    const entry: Entry = this.#waitQueues.get(consumer) ?? {
      members: new Set(),
      queue: new WaitQueue(this.deps, this.log, consumer, (patterns) => {
        entry.patterns = patterns;
        for (const each of entry.members) each.onTopics(patterns);
      }),
    };
    this.#waitQueues.set(consumer, entry);
    entry.members.add(member);
    if (entry.patterns !== undefined) member.onTopics(entry.patterns);
    return entry.queue;
  }

  part(consumer: string, member: Member): void {
    const entry = this.#waitQueues.get(consumer);
    if (!entry?.members.delete(member) || entry.members.size > 0) return;
    entry.queue.close();
    this.#waitQueues.delete(consumer);
  }

  /** The consumer may have work. */
  nudge(consumer: string): void {
    this.#waitQueues.get(consumer)?.queue.nudge();
  }

  /** Anything about the consumer may have changed. */
  changed(consumer: string, endedLeases: readonly number[] | null = null): void {
    const entry = this.#waitQueues.get(consumer);
    if (entry === undefined) return;
    entry.queue.nudge();
    const ended = endedLeases && new Set(endedLeases);
    for (const member of entry.members) member.onChange(ended);
  }

  /** Finds the changes that other brokers made, in case their hints were lost. */
  async poll(): Promise<void> {
    if (this.#waitQueues.size === 0) return;
    const names = [...this.#waitQueues.keys()];
    const revisions = await this.deps.store.peers?.consumerRevisions(names);
    for (const name of names) {
      const entry = this.#waitQueues.get(name);
      const revision = revisions?.get(name) ?? GONE;
      if (entry === undefined || entry.revision === revision) continue;
      entry.revision = revision;
      this.changed(name);
    }
  }
}
