import { badInput } from "../model/errors.js";
import type { Message } from "../model/message.js";
import { type Gap, OLDEST, parseId } from "../model/position.js";
import type { PatternSet } from "../model/topics.js";
import { narrowestScope, type Range, readSlice, type Slice } from "../rules/log-reads.js";
import { Follower } from "./follower.js";
import type { Runtime } from "./runtime.js";
import { Turns } from "./turns.js";
import { Window } from "./window.js";

export interface Start {
  position: number;
  /** Set if messages that the reader was owed, before `position`, are gone. */
  gap: Gap | null;
}

/** This broker's view of the log: its head, the recent messages, and the way to the older ones. */
export class Log {
  readonly window: Window;
  readonly turns = new Turns();

  /** Rises when the log loses ids that it had, after which every reader's position must be located again. */
  generation = 0;
  readonly #follower: Follower | undefined;

  private constructor(
    private readonly runtime: Runtime,
    private runStart: number,
  ) {
    this.window = new Window(runStart, runtime.settings.windowBytes);
    const { peers } = runtime.store;
    this.#follower =
      peers &&
      new Follower(runtime, peers, this.window, runStart, {
        onNewRun: (newStart, wasReplaced) => {
          this.runStart = newStart;
          if (wasReplaced) this.generation++;
        },
      });
  }

  static async open(runtime: Runtime): Promise<Log> {
    return new Log(runtime, await runtime.store.run("openRun", null, runtime.clock.now()));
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
    else if (through > this.head) this.#follower.catchUp().catch(this.runtime.report);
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
    const { store, clock } = this.runtime;
    if (this.#follower === undefined) return this.head;
    const head = await store.run("readHead", null, clock.now());
    if (head > this.head) await this.catchUp();
    return head;
  }

  async readStored(patterns: PatternSet, range: Omit<Range, "scope">): Promise<Slice> {
    await this.turns.next();
    return readSlice(this.runtime.store.reads, patterns, range);
  }

  /** The number of messages after `after` on the topics that match. */
  async count(patterns: PatternSet, after: number): Promise<number> {
    const { reads } = this.runtime.store;
    await this.catchUp();
    const { head } = this;
    const scope = await narrowestScope(reads, patterns);
    let total = 0;
    for (let position = after; position < head; ) {
      await this.turns.next();
      const { counts, stoppedAt } = await reads.countByTopic(scope, position, head);
      for (const { topic, count } of counts) if (patterns.matches(topic)) total += count;
      position = stoppedAt ?? head;
    }
    return total;
  }

  parsePosition(text: string, argument: string): number {
    const position = parseId(text, argument);
    if (position <= this.head) return position;
    throw badInput(`${argument} ${position} is beyond the head of this log, ${this.head}. Is it from another broker?`);
  }

  /** Where a read begins that was asked to start after `position`, and no earlier than `since`. */
  async locate(position: number, since: number | null): Promise<Start> {
    const { reads } = this.runtime.store;
    const nextRun = position === OLDEST || position >= this.runStart ? undefined : await reads.runAfterHole(position);
    // The head is read first: a message that arrives during the search must not be passed over.
    const { head } = this;
    const beforeSince = since === null ? OLDEST : Math.min(head, (await this.lastIdBefore(since)) ?? head);
    // A run's first id is when it began, in microseconds, and whatever was lost is older than that.
    const isOwed = nextRun !== undefined && (since === null || since * 1000 < nextRun);
    return {
      position: Math.max(nextRun ?? position, beforeSince),
      gap: isOwed ? { afterId: position, throughId: nextRun, reason: "LOG_REPLACED" } : null,
    };
  }

  /** The position at which a read of everything before `position` ends. */
  async justBefore(position: number): Promise<number> {
    // A run's first id is no message, and the id below it may lie between runs, where it would read as a gap.
    const beginsRun =
      position <= this.runStart && (await this.runtime.store.reads.runAfterHole(position - 1)) === position;
    return beginsRun ? position : position - 1;
  }

  /** The position just before the first message created at or after `instant`, if there is one yet. */
  async lastIdBefore(instant: number): Promise<number | undefined> {
    const id = await this.runtime.store.reads.firstIdSince(instant);
    return id === undefined ? undefined : id - 1;
  }
}
