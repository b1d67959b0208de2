import type { Message } from "../../model/message.js";
import type { RemovalState, Removals } from "../../rules/ports/retention-rows.js";
import type { AccessListener } from "../../rules/ports/tx.js";
import type { LogCommit, LogStatus, Peers } from "../../store/store.js";
import type { BrokerDeps } from "../deps.js";
import type { MessageWindow } from "../log/message-window.js";

const SLICE = { limit: 4096, maxBytes: 4 * 1024 * 1024 };
const ROWS_PER_READ = 1000;

export interface LogListener {
  onRemovals(state: RemovalState): void;
  onSchedulesDue(instant: number | null): void;
  onAccessChange: AccessListener;
  /** May give a promise, which the messages after it wait for. */
  onTypesRevision(revision: string | null): Promise<void> | undefined;
  /** `wasReplaced` says that some of what this broker had seen is no longer in the log. */
  onNewRun(runStart: number, wasReplaced: boolean): void;
}

/** Brings what other brokers have written into this one's window. */
export class Follower {
  /** It has told of each change of access that was committed before this `performance.now()`. */
  accessKnownAt = Number.NEGATIVE_INFINITY;
  #current: Promise<void> | undefined;
  #next: Promise<void> | undefined;
  #hasHadMessages = false;
  #lastAck = 0;
  #lastClose = 0;
  #lastAccessChange: number | undefined;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly peers: Peers,
    private readonly window: MessageWindow,
    private runStart: number,
    private readonly listener: LogListener,
  ) {}

  /** Resolves once the window has all that was committed before this call. Callers share the reads. */
  catchUp(): Promise<void> {
    if (this.#current === undefined) return this.#start();
    // The read under way may have begun too early for this caller.
    const again = (): Promise<void> => {
      this.#next = undefined;
      return this.catchUp();
    };
    this.#next ??= this.#current.then(again, again);
    return this.#next;
  }

  /** Takes a commit as it is told, if it comes straight after the head. Its ids then show that the run is the same. */
  heardOf(commit: LogCommit | undefined): Promise<void> {
    if (this.#current !== undefined || commit?.messages[0]?.id !== this.window.head + 1) return this.catchUp();
    return this.#start({ ...commit.state, runStart: this.runStart, needsNewRun: false, next: commit.messages });
  }

  /** Whether the database may have failed over since this broker last looked, so that its head may be lost. */
  isOutdatedBy({ isRunStale, runStart, lostThrough }: Removals): boolean {
    return isRunStale || runStart !== this.runStart || lostThrough > this.window.head;
  }

  #start(known?: LogStatus & { next: Message[] }): Promise<void> {
    this.#current = this.#follow(known).finally(() => {
      this.#current = undefined;
    });
    return this.#current;
  }

  async #follow(known: (LogStatus & { next: Message[] }) | undefined): Promise<void> {
    const { store, clock } = this.deps;
    const startedAt = performance.now();
    let status = known ?? (await this.peers.logStatus(this.window.isWatched ? this.window.head : undefined));
    if (status.needsNewRun) {
      await store.run("openRun", null, clock.now());
      status = await this.peers.logStatus();
    }
    if (status.runStart !== this.runStart) {
      const wasReplaced = (await store.reads.nextRunIfBetween(this.window.head)) !== undefined;
      // An empty log that `tailwater copy` has filled is replaced too, and loses nothing.
      if (wasReplaced && (this.#hasHadMessages || this.window.head > this.runStart)) {
        await store.run("reportLostHead", { id: this.window.head }, clock.now());
        status = await this.peers.logStatus();
      }
      this.runStart = status.runStart;
      this.listener.onNewRun(status.runStart, wasReplaced);
      // Readers learn of a loss only when they read from the store.
      if (wasReplaced || status.lostThrough > this.window.head) this.window.skipTo(status.head);
      // The database may have lost changes, and have given their numbers to others.
      this.#lastAccessChange = status.lastAccessChange;
      this.listener.onAccessChange({ kind: "unknown" });
    }
    this.#hasHadMessages = status.lastCreatedAt > 0;
    // Before the messages, so that a reader who has lost access is not woken for them.
    if (status.lastAccessChange !== this.#lastAccessChange) await this.#readAccessChanges(status.lastAccessChange);
    // A notification may have been on its way for any length of time.
    if (known === undefined) this.accessKnownAt = startedAt;
    await this.listener.onTypesRevision(status.typesRevision);
    this.listener.onRemovals(status);
    this.listener.onSchedulesDue(status.schedulesDueAt);
    // This broker's own commits may have moved the head meanwhile.
    const next = status.next.filter(({ id }) => id > this.window.head);
    if (next[0]?.id === this.window.head + 1) this.window.append(next, this.window.head + next.length);
    await this.#readMessages(status.head);
    await this.#readAcks(status.lastAck);
    await this.#readClosings(status.lastClose);
  }

  async #readMessages(head: number): Promise<void> {
    const { window } = this;
    const { store, settings } = this.deps;
    for (let slices = 0; window.head < head; slices++) {
      // Skip messages that nobody watches, or that would overflow the window. Readers get those from the store.
      if (!window.isWatched || slices * SLICE.maxBytes > settings.windowBytes) {
        window.skipTo(head);
        return;
      }
      const range = { scope: { prefix: "" }, after: window.head, through: head, newestFirst: false, ...SLICE };
      const { messages, stoppedAt = head } = await store.reads.messagesIn(range);
      // Ids are consecutive within a run, so removal marks need to be read only if some are missing.
      if (messages.length < stoppedAt - range.after) await this.#noteMissed(range.after, head);
      // This broker's own commits may have moved the head meanwhile.
      if (stoppedAt > window.head)
        window.append(
          messages.filter((message) => message.id > window.head),
          stoppedAt,
        );
    }
  }

  async #noteMissed(after: number, head: number): Promise<void> {
    const marks = await this.peers.marksAbove(after, ROWS_PER_READ);
    // A server that has just taken over has no marks for what it lacks.
    const mayBeLost = this.isOutdatedBy(await this.deps.store.reads.removalState());
    if (mayBeLost || marks.length === ROWS_PER_READ || marks.some((mark) => mark.fromId === 0)) {
      this.window.skipTo(Math.max(head, this.window.head));
    } else {
      for (const { topic, throughId } of marks) this.window.noteMissed(topic, throughId);
    }
  }

  async #readAccessChanges(last: number): Promise<void> {
    const after = this.#lastAccessChange ?? last;
    const changes = last > after ? await this.peers.accessChanges(after, last) : [];
    this.#lastAccessChange = last;
    if (changes.length !== last - after) this.listener.onAccessChange({ kind: "unknown" });
    else for (const change of changes) this.listener.onAccessChange(change);
  }

  async #readClosings(lastClose: number): Promise<void> {
    for (let after = this.#lastClose; after < lastClose && this.window.isWatched; ) {
      const topics = await this.peers.closings(after, lastClose, ROWS_PER_READ);
      for (const topic of topics) this.window.announceClosed(topic);
      after = topics[ROWS_PER_READ - 1]?.closeNumber ?? lastClose;
    }
    this.#lastClose = lastClose;
  }

  async #readAcks(lastAck: number): Promise<void> {
    for (let after = this.#lastAck; after < lastAck && !this.window.isEmpty; ) {
      const acks = await this.peers.acks(after, lastAck, ROWS_PER_READ);
      for (const { messageId, at, by } of acks) this.window.markAcked(messageId, at, by);
      after = acks[ROWS_PER_READ - 1]?.number ?? lastAck;
    }
    this.#lastAck = lastAck;
  }
}
