import { randomBytes } from "node:crypto";
import { badInput, quote } from "../../model/errors.js";
import { type Caller, checkGrant, checkMayInspect } from "../../model/grants.js";
import { checkTopic, type PatternSet } from "../../model/topics/topics.js";
import { Doorbell } from "../../runtime/wake-signal.js";
import type { ConnectionRecord } from "../../store/store.js";
import { checkLimit } from "../arguments.js";
import { Announcer } from "../cluster/announcer.js";
import type { Runtime, WaitingCaller } from "../deps.js";
import { digestOf } from "../digest.js";
import { Attendee, type Listening } from "./connected-client.js";
import { Roster } from "./listener-index.js";

/** The number of listeners on one topic, now and whenever it changes. Call `ready` and `take` in turn, then `close`. */
export interface ListenerWatch {
  ready(): Promise<boolean>;
  /** Undefined if it is as it was. */
  take(): Promise<number | undefined>;
  close(): void;
}

/** Who is connected and what they are listening to, on this broker and on any that share its database. */
export class Presence {
  readonly #node = randomBytes(6).toString("hex");
  readonly #roster = new Roster();
  readonly #attendees = new Map<string, Attendee>();
  readonly #watchers = new Map<string, Set<Doorbell>>();
  readonly #announcer: Announcer | undefined;
  /** The other brokers' listeners on these topics. One read serves all the watchers. */
  #remote: { topics: Set<string>; roster: Promise<Roster> | undefined } | undefined;
  #connectionCount = 0;
  #listenerCount = 0;

  constructor(private readonly runtime: Runtime) {
    const board = runtime.store.peers?.presence;
    this.#announcer =
      board && new Announcer(runtime, board, this.#node, { roster: this.#roster, attendees: this.#attendees });
  }

  /** On this broker alone. */
  get counts(): { connections: number; listeners: number } {
    return { connections: this.#attendees.size, listeners: this.#listenerCount };
  }

  connect(user: string | null, transport: string): Attendee {
    const now = this.runtime.clock.now();
    const id = `${now.toString(36)}-${(this.#connectionCount++).toString(36).padStart(8, "0")}-${this.#node}`;
    const attendee = new Attendee(id, user, transport, now);
    this.#attendees.set(id, attendee);
    this.#announcer?.changed(id);
    return attendee;
  }

  disconnect({ id }: Attendee): void {
    if (this.#attendees.delete(id)) this.#announcer?.changed(id);
  }

  /** Counts the caller as a listener until the result is called. With no connection, it is listed as one meanwhile. */
  listen(caller: WaitingCaller, patterns: PatternSet, consumer?: string): () => void {
    const attendee = caller.attendee ?? this.connect(caller.user, caller.transport ?? "embedded");
    const listening: Listening = { patterns, consumer };
    const key = patterns.patterns.length === 1 ? ` ${patterns.patterns[0]}` : digestOf(patterns.patterns);
    const change = (count: number): void => {
      this.#listenerCount += count;
      const group = this.#roster.change({ key, patterns: patterns.patterns, count });
      this.#announcer?.changed(attendee.id, group);
      const topics = patterns.wildcardPrefixes.length === 0 ? patterns.exactTopics : this.#watchers.keys();
      for (const topic of topics) if (patterns.matches(topic)) this.#ring(topic);
    };
    attendee.listenings.add(listening);
    change(1);
    return () => {
      if (!attendee.listenings.delete(listening)) return;
      change(-1);
      if (attendee !== caller.attendee) this.disconnect(attendee);
    };
  }

  async listeners(caller: Caller, topic: string, exact: boolean): Promise<number> {
    checkTopic(topic);
    checkMayInspect(caller, topic);
    const remote = await this.#readRemote([topic]);
    return this.#roster.count(topic, exact) + remote.count(topic, exact);
  }

  watch(caller: Caller, topic: string, exact: boolean): ListenerWatch {
    checkTopic(topic);
    checkMayInspect(caller, topic);
    const doorbell = new Doorbell();
    let last: number | undefined;
    let isClosed = false;
    this.#watchers.set(topic, (this.#watchers.get(topic) ?? new Set()).add(doorbell));
    doorbell.ring();
    return {
      ready: async () => {
        if (!isClosed) await doorbell.wait();
        return !isClosed;
      },
      take: async () => {
        doorbell.reset();
        const count = (await this.#sharedRemote(topic)).count(topic, exact) + this.#roster.count(topic, exact);
        const isNews = count !== last;
        last = count;
        return isNews ? count : undefined;
      },
      close: () => {
        const watchers = this.#watchers.get(topic);
        if (watchers?.delete(doorbell) && watchers.size === 0) this.#watchers.delete(topic);
        isClosed = true;
        doorbell.ring();
      },
    };
  }

  /** In the order of connecting. */
  async connections(caller: Caller, first: number, after: string | null | undefined): Promise<ConnectionRecord[]> {
    const { store, settings } = this.runtime;
    checkGrant(caller, "admin", "list connections");
    checkLimit(first, settings, "first");
    if (after && !/^[\w-]+$/.test(after)) throw badInput(`after ${quote(after)} is not a connection's id.`);
    const remote = (await store.peers?.presence.connections(this.#node, after ?? "", first)) ?? [];
    const localIds = [...this.#attendees.keys()].filter((id) => id > (after ?? "")).sort();
    const local = localIds.slice(0, first).map((id) => (this.#attendees.get(id) as Attendee).toRecord());
    return [...local, ...remote].sort((a, b) => (a.id < b.id ? -1 : 1)).slice(0, first);
  }

  /** Other brokers' listeners may have changed, or lapsed. */
  refresh(): void {
    this.#announcer?.renew();
    this.#remote = undefined;
    for (const topic of this.#watchers.keys()) this.#ring(topic);
  }

  async close(): Promise<void> {
    await this.#announcer?.close();
  }

  #ring(topic: string): void {
    for (const doorbell of this.#watchers.get(topic) ?? []) doorbell.ring();
  }

  #sharedRemote(topic: string): Promise<Roster> {
    if (this.#announcer === undefined || (this.#remote !== undefined && !this.#remote.topics.has(topic))) {
      return this.#readRemote([topic]);
    }
    this.#remote ??= { topics: new Set([topic, ...this.#watchers.keys()]), roster: undefined };
    this.#remote.roster ??= this.#readRemote([...this.#remote.topics]);
    return this.#remote.roster;
  }

  async #readRemote(topics: readonly string[]): Promise<Roster> {
    const roster = new Roster();
    for (const group of (await this.runtime.store.peers?.presence.listeners(this.#node, topics)) ?? [])
      roster.change(group);
    return roster;
  }
}
