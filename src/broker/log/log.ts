import { badInput } from "../../model/errors.js";
import type { Message } from "../../model/message.js";
import { BEFORE_ALL_REMOVALS, type Gap, joinGaps, OLDEST, type Position, parsePosition } from "../../model/position.js";
import type { PatternSet } from "../../model/topics/topics.js";
import { narrowestScope, type Range, readSlice, type Slice } from "../../rules/ports/log-reads.js";
import type { RemovalState } from "../../rules/ports/retention-rows.js";
import { findGap, type GapQuery } from "../../rules/retention/gaps.js";
import { Scheduler, TimeSlice } from "../../runtime/scheduler.js";
import { Follower } from "../cluster/follower.js";
import type { BrokerDeps } from "../deps.js";
import { MessageWindow } from "./message-window.js";

export interface Start {
  /** The read begins after this. */
  id: number;
  /** See `Position.lastRemovalSeen`. */
  lastRemovalSeen: number;
  /** Set if messages that the reader was owed are gone. */
  gap: Gap | null;
}

/** This broker's view of the log: its head, the recent messages, and the way to the older ones. */
export class Log {
  readonly window: MessageWindow;
  /** Keeps readers that are behind, and other long reads, from delaying sockets and commits. */
  readonly scheduler = new Scheduler({ sliceMs: 4 });
  /** For the filters of live readers. Once it is spent, they wait for the scheduler too. */
  readonly filterSlice = new TimeSlice(20);

  /** Rises when the log loses ids that it had, after which every reader's position must be located again. */
  generation = 0;
  readonly #follower: Follower | undefined;

  private constructor(
    private readonly deps: BrokerDeps,
    private runStart: number,
    private removedThrough: number,
  ) {
    this.window = new MessageWindow(runStart, deps.settings.windowBytes);
    const { peers } = deps.store;
    this.#follower =
      peers &&
      new Follower(deps, peers, this.window, runStart, {
        onRemovals: (state) => this.removed(state),
        onNewRun: (newStart, wasReplaced) => {
          this.runStart = newStart;
          if (wasReplaced) this.generation++;
        },
      });
  }

  static async open(deps: BrokerDeps): Promise<Log> {
    const { store, clock } = deps;
    const runStart = await store.run("openRun", null, clock.now());
    const log = new Log(deps, runStart, (await store.reads.removalState()).removedThrough);
    await log.catchUp();
    return log;
  }

  get head(): number {
    return this.window.head;
  }

  /** Shows readers the messages that a command appended after the id `after`. */
  committed(after: number, messages: readonly Message[]): void {
    const through = after + messages.length;
    if (after === this.head) this.window.append(messages, through);
    else if (this.#follower === undefined)
      throw new Error(`A commit after ${after} came while the head was ${this.head}.`);
    else if (through > this.head) this.#follower.catchUp().catch(this.deps.report);
  }

  /** Takes note that a command has removed messages, and gives its output back. */
  removed<State extends RemovalState>(state: State): State {
    this.removedThrough = Math.max(this.removedThrough, state.removedThrough);
    this.window.evictThrough(state.removedThrough);
    return state;
  }

  /** Takes in what other brokers have committed. Undefined if there are none, so that nothing need be awaited. */
  catchUp(): Promise<void> | undefined {
    return this.#follower?.catchUp();
  }

  /**
   * The head, for a reader that starts from now. It comes after all that any broker has answered, and before any
   * publish that this broker is given after this call.
   */
  async now(): Promise<number> {
    const { store, clock } = this.deps;
    if (this.#follower === undefined) return this.head;
    const head = await store.run("readHead", null, clock.now());
    if (head > this.head) await this.catchUp();
    return head;
  }

  async readStored(patterns: PatternSet, range: Omit<Range, "scope">): Promise<Slice> {
    await this.scheduler.next();
    return readSlice(this.deps.store.reads, patterns, range);
  }

  /** The number of messages after `after` on the topics that match. */
  async count(patterns: PatternSet, after: number): Promise<number> {
    const { reads } = this.deps.store;
    await this.catchUp();
    const { head } = this;
    const scope = await narrowestScope(reads, patterns);
    let total = 0;
    for (let position = after; position < head; ) {
      await this.scheduler.next();
      const { counts, stoppedAt } = await reads.countByTopic(scope, position, head);
      for (const { topic, count } of counts) if (patterns.matches(topic)) total += count;
      position = stoppedAt ?? head;
    }
    return total;
  }

  parsePosition(text: string, argument: string): Position {
    const position = parsePosition(text, argument);
    const furthest = Math.max(position.id, position.snapshotId);
    if (furthest <= this.head) return position;
    throw badInput(`${argument} ${furthest} is beyond the head of this log, ${this.head}. Is it from another broker?`);
  }

  /**
   * The position that a read asked for, if it was not from now. A read from "0" owes nothing that was removed before
   * it began. One from `since` alone is owed all that was published since then.
   */
  async requested(lastMessageId: string | null | undefined, since: number | null): Promise<Position> {
    await this.catchUp();
    const position = this.parsePosition(lastMessageId ?? String(OLDEST), "lastMessageId");
    if (position.id !== OLDEST || position.lastRemovalSeen !== 0 || (lastMessageId == null && since !== null))
      return position;
    return { ...position, lastRemovalSeen: (await this.deps.store.reads.removalState()).lastRemoval };
  }

  /** For a reader to go on from. It says no more than is needed, so that it is mostly a plain id. */
  positionFor(id: number, lastRemovalSeen: number, snapshotId: number): Position {
    // A bare "0" would begin a new read, which owes nothing that has been removed by then.
    if (id === OLDEST) return { id, lastRemovalSeen: Math.max(lastRemovalSeen, BEFORE_ALL_REMOVALS), snapshotId };
    return { id, lastRemovalSeen: id < this.removedThrough ? lastRemovalSeen : 0, snapshotId };
  }

  /**
   * Ask after reading from the store. A reader may go on beyond `through` from the position that it is given, so a gap
   * is told whole, and one that lies only beyond there is left untold.
   */
  async findGap(patterns: PatternSet, { through, ...query }: GapQuery): Promise<Omit<Start, "id">> {
    const { reads } = this.deps.store;
    const { gap, removals } = await findGap(reads, patterns, query);
    this.removedThrough = Math.max(this.removedThrough, removals.removedThrough);
    const reachesBeyond = gap !== null && through !== undefined && gap.throughId > through;
    const isAllBeyond = reachesBeyond && (await findGap(reads, patterns, { ...query, through })).gap === null;
    return isAllBeyond
      ? { gap: null, lastRemovalSeen: query.lastRemovalSeen }
      : { gap, lastRemovalSeen: removals.lastRemoval };
  }

  /**
   * Where a read begins that was asked to start after `position`, and no earlier than `since`. The first message since
   * then may be gone, so for a `reader` the gap is looked for here, while the position that it gave is still known.
   */
  async locate(
    { id, lastRemovalSeen }: Position,
    since: number | null,
    reader?: { patterns: PatternSet; end: number },
  ): Promise<Start> {
    const { reads } = this.deps.store;
    const nextRun = id === OLDEST || id >= this.runStart ? undefined : await reads.runAfterHole(id);
    // A run's first id is when it began, in microseconds, and whatever was lost is older than that.
    const isOwed = nextRun !== undefined && (since === null || since * 1000 < nextRun);
    const gap: Gap | null = isOwed ? { afterId: id, throughId: nextRun, reason: "LOG_REPLACED" } : null;
    if (since === null) return { id: nextRun ?? id, lastRemovalSeen, gap };

    // The head is read first: a message that arrives during the search must not be passed over.
    const { head } = this;
    const start = Math.max(nextRun ?? id, Math.min(head, (await this.lastIdBefore(since)) ?? head));
    const found =
      reader && (await this.findGap(reader.patterns, { after: id, through: reader.end, lastRemovalSeen, since }));
    return {
      id: start,
      lastRemovalSeen: found?.lastRemovalSeen ?? lastRemovalSeen,
      gap: joinGaps(gap, found?.gap ?? null),
    };
  }

  /** The last id that a read wants, as far as is known yet. */
  async endOf({ through, until }: { through?: number; until: number | null }): Promise<number> {
    const beforeUntil = until === null ? undefined : await this.lastIdBefore(until);
    return Math.min(through ?? Number.POSITIVE_INFINITY, beforeUntil ?? Number.POSITIVE_INFINITY);
  }

  /** The position at which a read of everything before `position` ends. */
  async justBefore(position: number): Promise<number> {
    // A run's first id is no message, and the id below it may lie between runs, where it would read as a gap.
    const beginsRun =
      position <= this.runStart && (await this.deps.store.reads.runAfterHole(position - 1)) === position;
    return beginsRun ? position : position - 1;
  }

  /** The position just before the first message created at or after `instant`, if there is one yet. */
  async lastIdBefore(instant: number): Promise<number | undefined> {
    const id = await this.deps.store.reads.firstIdSince(instant);
    return id === undefined ? undefined : id - 1;
  }
}
