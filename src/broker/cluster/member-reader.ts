import { setTimeout as sleep } from "node:timers/promises";
import type { PresenceStore, RemoteMembers } from "../../store/store.js";
import type { BrokerDeps } from "../deps.js";
import type { MemberList } from "../presence/member-list.js";

/** Changes within this time share one read. */
const MIN_SPACING_MS = 20;
/** A large, busy topic is read less often, so that it takes at most a quarter of the time. */
const PAUSE_PER_READ_TIME = 3;
const MAX_SPACING_MS = 1000;

/** Reads the other brokers' members, and keeps the lists of watched topics up to date. */
export class MemberReader {
  readonly #staleTopics = new Set<string>();
  readonly #closing = new AbortController();
  #reading: Promise<void> | undefined;
  #othersStarted: Promise<void> | undefined;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly presenceStore: PresenceStore,
    private readonly node: string,
    private readonly lists: ReadonlyMap<string, MemberList>,
  ) {}

  /** With repeats. */
  async usersOf(topic: string): Promise<string[]> {
    return (await this.#read([topic], [])).flatMap(({ users }) => users ?? []);
  }

  refresh(topics: Iterable<string>): void {
    for (const topic of topics) if (this.lists.has(topic)) this.#staleTopics.add(topic);
    if (this.#staleTopics.size > 0 && !this.#closing.signal.aborted) this.#reading ??= this.#refreshAll();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#reading;
  }

  async #refreshAll(): Promise<void> {
    while (this.#staleTopics.size > 0 && !this.#closing.signal.aborted) {
      const startedAt = performance.now();
      // The next poll tries again.
      await this.#refreshStale().catch(this.deps.report);
      await this.#pause(Math.min(PAUSE_PER_READ_TIME * (performance.now() - startedAt), MAX_SPACING_MS));
    }
    this.#reading = undefined;
  }

  async #refreshStale(): Promise<void> {
    const stale = new Map<string, { list: MemberList; parts: RemoteMembers[] }>();
    for (const topic of this.#staleTopics) {
      const list = this.lists.get(topic);
      if (list !== undefined) stale.set(topic, { list, parts: [] });
    }
    this.#staleTopics.clear();
    const known = [...stale.values()].flatMap(({ list }) => list.remoteVersions);
    for (const part of await this.#read([...stale.keys()], known)) stale.get(part.topic)?.parts.push(part);
    for (const { list, parts } of stale.values()) list.setRemote(parts);
  }

  async #read(topics: readonly string[], knownVersions: readonly string[]): Promise<RemoteMembers[]> {
    this.#othersStarted ??= this.#startOthers().catch((error: unknown) => {
      this.#othersStarted = undefined;
      throw error;
    });
    await this.#othersStarted;
    return this.presenceStore.members(this.node, topics, knownVersions);
  }

  /** Waits until the other brokers have written their members. One that has just died never will, hence the deadline. */
  async #startOthers(): Promise<void> {
    const deadline = performance.now() + this.deps.settings.dbTimeout;
    while (!(await this.presenceStore.requestMembers(this.node))) {
      if (performance.now() > deadline || this.#closing.signal.aborted) return;
      await this.#pause(0);
    }
  }

  async #pause(ms: number): Promise<void> {
    await sleep(Math.max(ms, MIN_SPACING_MS), undefined, { signal: this.#closing.signal }).catch(() => undefined);
  }
}
