import { badInput } from "../../model/errors.js";
import type { Message } from "../../model/message.js";
import {
  BEFORE_ALL_REMOVALS,
  type Gap,
  joinGaps,
  OLDEST,
  type Position,
  parsePosition,
  type Start,
} from "../../model/position.js";
import type { PatternSet } from "../../model/topics/topics.js";
import type { ColumnRange, MessageColumns } from "../../rules/ports/column-reads.js";
import { narrowestScope, type Range, readSlice, type Slice } from "../../rules/ports/log-reads.js";
import type { RemovalState } from "../../rules/ports/retention-rows.js";
import type { AccessListener } from "../../rules/ports/tx.js";
import { findGap, type GapQuery, gapOfLoss } from "../../rules/retention/gaps.js";
import { Scheduler, TimeSlice } from "../../runtime/scheduler.js";
import type { LogCommit } from "../../store/store.js";
import { Follower, type LogListener } from "../cluster/follower.js";
import type { BrokerDeps } from "../deps.js";
import { MessageWindow } from "./message-window.js";

/** This broker's view of the log: its head, the recent messages, and the way to the older ones. */
export class Log {
  readonly window: MessageWindow;
  /** Keeps readers that are behind, and other long reads, from delaying sockets and commits. */
  readonly scheduler = new Scheduler({ sliceMs: 4 });
  /** For the filters of live readers. Once it is spent, they wait for the scheduler too. */
  readonly filterSlice = new TimeSlice(20);

  /** Rises when the log loses ids, as after a failover to a stale replica. Every reader must then `locate` again. */
  generation = 0;
  /** Is told when the first schedule is due, whenever this broker looks at what the others have written. */
  onSchedulesDue: ((instant: number | null) => void) | undefined;
  /** Is told of the changes of access that it finds there. */
  onAccessChange: AccessListener | undefined;
  /** Is told which types are stored, likewise. */
  onTypesRevision: LogListener["onTypesRevision"] | undefined;
  /** The head at the last `renewPositions`. */
  renewedAt = 0;
  readonly #follower: Follower | undefined;

  private constructor(
    private readonly deps: BrokerDeps,
    /** The first id of the open run. */
    public runStart: number,
    private removedThrough: number,
  ) {
    this.window = new MessageWindow(runStart, deps.settings.windowBytes, this.filterSlice);
    const { peers } = deps.store;
    this.#follower =
      peers &&
      new Follower(deps, peers, this.window, runStart, {
        onRemovals: (state) => this.removed(state),
        onSchedulesDue: (instant) => this.onSchedulesDue?.(instant),
        onAccessChange: (change) => this.onAccessChange?.(change),
        onTypesRevision: (revision) => this.onTypesRevision?.(revision),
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

  /** See `Follower`. On SQLite no other broker can change anything. */
  get accessKnownAt(): number {
    return this.#follower?.accessKnownAt ?? Number.POSITIVE_INFINITY;
  }

  /** Shows readers the messages that a command appended after the id `after`. */
  committed(after: number, messages: readonly Message[]): void {
    const through = after + messages.length;
    if (after === this.head) this.window.append(messages, through);
    else if (this.#follower === undefined)
      throw new Error(`A commit after ${after} came while the head was ${this.head}.`);
    else if (through > this.head) this.#follower.catchUp().catch(this.deps.report);
  }

  /** Evicts from the window what a command removed. Returns `state`, for chaining. */
  removed<State extends RemovalState>(state: State): State {
    this.removedThrough = Math.max(this.removedThrough, state.removedThrough);
    this.window.evictThrough(state.removedThrough);
    return state;
  }

  /** Has every waiting reader move to the head and tell its client so, although it has no message to show for it. */
  renewPositions(): void {
    this.renewedAt = this.head;
    this.window.wakeAll();
  }

  /** Loads what other brokers have committed. Returns undefined on SQLite, where there is nothing to await. */
  catchUp(): Promise<void> | undefined {
    return this.#follower?.catchUp();
  }

  /** Like `catchUp`, but only as far as another broker's commit if that is given. */
  heardOf(commit: LogCommit | undefined): Promise<void> | undefined {
    // A notification can come after this broker has removed the messages in it.
    const isOutdated = commit !== undefined && commit.state.removedThrough < this.removedThrough;
    return this.#follower?.heardOf(isOutdated ? undefined : commit);
  }

  /**
   * The head, for a reader that starts from now. It includes every publish that any broker has answered, and none that
   * this broker receives after this call.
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

  /** See `ColumnReads`. Undefined too if the patterns match so many topics that the log has to be scanned. */
  async readColumns(
    patterns: PatternSet,
    range: Omit<ColumnRange, "topics" | "now">,
  ): Promise<MessageColumns | undefined> {
    const { store, clock } = this.deps;
    await this.scheduler.next();
    const scope = await narrowestScope(store.reads, patterns);
    if (!("names" in scope)) return undefined;
    return store.reads.messageColumns?.({ ...range, topics: scope.names, now: clock.now() });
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

  /** Whether this log gave the position. One from a lost part, from another log or with a wrong digit is not its own. */
  async hasPosition(text: string): Promise<boolean> {
    const { id } = parsePosition(text, "lastMessageId");
    await this.catchUp();
    return id === OLDEST || (id <= this.head && (await this.deps.store.reads.nextRunIfBetween(id)) === undefined);
  }

  /**
   * The start of a read that is not from now. A read from "0" gets no gap for what was removed before it began. A read
   * with only `since` gets a gap for any removed message that was published since then.
   */
  async requested(lastMessageId: string | null | undefined, since: number | null): Promise<Position> {
    await this.catchUp();
    const position = this.parsePosition(lastMessageId ?? String(OLDEST), "lastMessageId");
    if (position.id !== OLDEST || position.lastRemovalSeen !== 0 || (lastMessageId == null && since !== null))
      return position;
    return { ...position, lastRemovalSeen: (await this.deps.store.reads.removalState()).lastRemoval };
  }

  /**
   * The position from which a reader resumes. Parts that it does not need are 0, so it usually prints as a plain id.
   */
  positionFor(id: number, lastRemovalSeen: number, snapshotId: number): Position {
    // A bare "0" would start a new read, and so hide the gap for anything removed in the meantime.
    if (id === OLDEST) return { id, lastRemovalSeen: Math.max(lastRemovalSeen, BEFORE_ALL_REMOVALS), snapshotId };
    return { id, lastRemovalSeen: id < this.removedThrough ? lastRemovalSeen : 0, snapshotId };
  }

  /**
   * Call this after reading from the store. The reader may later continue beyond `through`, so a gap that starts in the
   * range is reported in full, and one that lies wholly beyond it is left for that later read.
   */
  async findGap(patterns: PatternSet, { through, ...query }: GapQuery): Promise<Omit<Start, "id">> {
    const { reads } = this.deps.store;
    const { gap, removals, hasReadMarks } = await findGap(reads, patterns, query);
    if (this.#follower !== undefined) {
      // A failover can fall between any two of a reader's reads, so the last of them must be one that would show it.
      const last = hasReadMarks ? await reads.removalState() : removals;
      if (this.#follower.isOutdatedBy(last) || last.lostThrough !== removals.lostThrough) {
        await this.catchUp();
        return this.findGap(patterns, { through, ...query });
      }
    }
    this.removedThrough = Math.max(this.removedThrough, removals.removedThrough);
    const loss = gapOfLoss(removals, { ...query, through });
    if (loss !== null) return { gap: joinGaps(loss, gap), lastRemovalSeen: removals.lastRemoval };
    const reachesBeyond = gap !== null && through !== undefined && gap.throughId > through;
    const isAllBeyond = reachesBeyond && (await findGap(reads, patterns, { ...query, through })).gap === null;
    return isAllBeyond
      ? { gap: null, lastRemovalSeen: query.lastRemovalSeen }
      : { gap, lastRemovalSeen: removals.lastRemoval };
  }

  /**
   * Whether compaction may have removed a value above `after` for the sake of a message above `through`. A reader that
   * has read that range from the store would then have neither. If so, the head is above `through` by the time it answers.
   */
  async isCompactedBeyond(patterns: PatternSet, after: number, through: number): Promise<boolean> {
    const { reads } = this.deps.store;
    const { head, removedThrough } = await reads.removalState();
    if (head <= through || removedThrough <= after) return false;
    const [topics, ...underPrefixes] = await Promise.all([
      reads.topics([...patterns.exactTopics]),
      ...patterns.wildcardPrefixes.map((prefix) => reads.isCompactedBeyond(prefix, through)),
    ]);
    if (!underPrefixes.includes(true) && topics.every(({ compactedThrough }) => compactedThrough <= through))
      return false;
    await this.catchUp();
    return true;
  }

  /**
   * Finds the start of a read that begins after a position, and no earlier than `since`. Skipping ahead to `since`
   * could skip removed messages too, so if `reader` is given, their gap is looked up here from the original position.
   */
  async locate(
    { id, lastRemovalSeen }: Position,
    since: number | null,
    reader?: { patterns: PatternSet; end: number },
  ): Promise<Start> {
    const { reads } = this.deps.store;
    const nextRun = id === OLDEST || id >= this.runStart ? undefined : await reads.nextRunIfBetween(id);
    // A run's first id is its start time in microseconds, and every lost message is older than that.
    const hasMissedMessages = nextRun !== undefined && (since === null || since * 1000 < nextRun);
    const gap: Gap | null = hasMissedMessages ? { afterId: id, throughId: nextRun, reason: "LOG_REPLACED" } : null;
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
    // No message has a run's first id, and the id below it may lie between runs, which would be reported as a gap.
    const beginsRun =
      position <= this.runStart && (await this.deps.store.reads.nextRunIfBetween(position - 1)) === position;
    return beginsRun ? position : position - 1;
  }

  /** The position just before the first message created at or after `instant`, if there is one yet. */
  async lastIdBefore(instant: number): Promise<number | undefined> {
    const id = await this.deps.store.reads.firstIdSince(instant);
    return id === undefined ? undefined : id - 1;
  }
}
