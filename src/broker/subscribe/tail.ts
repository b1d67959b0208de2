import type { Selection } from "../../model/filter/selection.js";
import { joinGaps, OLDEST, type Position, type Start } from "../../model/position.js";
import type { ColumnName, MessageColumns } from "../../rules/ports/column-reads.js";
import type { Slice } from "../../rules/ports/log-reads.js";
import { atInstant, type CancelTimer } from "../../runtime/clock.js";
import { fitPage } from "../../runtime/memory-limit.js";
import { WakeSignal } from "../../runtime/wake-signal.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import type { Watch } from "../log/message-window.js";
import { ClosingTracker } from "./closings.js";
import { type Latest, type Page, PageBuilder, PageFilter, type PageSize } from "./page.js";

/** Columns gain nothing for larger messages, and a page of those often outgrows its budget and is read twice. */
const MAX_COLUMN_WEIGHT = 2048;

export interface TailOptions {
  selection: Selection;
  after: Position;
  /** The last id wanted, if there is one. */
  through?: number;
  since: number | null;
  until: number | null;
  latest: Latest | undefined;
}

/** Makes an event of each stored message, from some of its columns. */
export interface ColumnRenderer<Event> {
  readonly columns: readonly ColumnName[];
  /** Undefined leaves these messages to an ordinary read. */
  render(page: MessageColumns): Event[] | undefined;
}

export interface RenderedPage<Event> {
  events: Event[];
  ids: Float64Array;
}

const RETRY_DELAY_MS = 500;

/**
 * A position in the log that moves forward as it is read. It holds no messages, so a reader that stops costs nothing.
 * Call `ready` and `read` in turn, and `close` at the end.
 */
export class Tail {
  readonly #wakeSignal = new WakeSignal();
  readonly #watch: Watch;
  /** Set only for a reader without wildcards, and only until all its topics are closed. */
  #closings: ClosingTracker | undefined;
  #start: Start;
  /** The last renewal of positions that it has passed on, or that it began after. */
  #renewedAt: number;
  #hasWaited = false;
  /** The mean weight of the last page's messages, if they came from the store and more follow. Otherwise 0. */
  #storedWeight = 0;
  /** For `latestPerKey`: where its reads of the store began, since it was last known to have every key. */
  #unsureAfter: number | undefined;
  #cancelTimer: CancelTimer | undefined;
  #state: "new" | "behind" | "caught up" | "finished" = "new";
  /** Called when the tail is closed. */
  onClose: (() => void) | undefined;

  private constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly options: TailOptions,
    start: Start,
    /** The last id to read, once that is known. */
    private end: number,
    private generation: number,
  ) {
    const { selection, until } = options;
    const { patterns } = selection;
    this.#start = start;
    if (options.latest?.isFresh) this.#unsureAfter = OLDEST;
    this.#renewedAt = start.id >= log.renewedAt ? log.renewedAt : 0;
    this.#closings = patterns.wildcardPrefixes.length === 0 ? new ClosingTracker(patterns.exactTopics) : undefined;
    this.#watch = log.window.watch(patterns, (closed) => {
      if (closed !== undefined) this.#closings?.note(closed.name, closed.lastMessageId);
      this.#wakeSignal.notify();
    });
    if (until !== null) this.#cancelTimer = atInstant(deps.clock, until, () => this.#endAtHead(until));
  }

  static async open(deps: BrokerDeps, log: Log, options: TailOptions): Promise<Tail> {
    const { generation } = log;
    const end = await log.endOf(options);
    const start = await log.locate(options.after, options.since, { patterns: options.selection.patterns, end });
    const latest = options.latest && { ...options.latest, snapshotId: Math.min(options.latest.snapshotId, end) };
    return new Tail(deps, log, { ...options, latest }, start, end, generation);
  }

  /** Where the reader resumes if it received every page so far. Undefined while a gap has yet to be reported. */
  get position(): Position | undefined {
    return this.#start.gap === null ? this.positionAt(this.#start.id) : undefined;
  }

  /** Where the reader resumes if it received the last page only up to `id`. */
  positionAt(id: number): Position {
    const { latest } = this.options;
    return this.log.positionFor(
      id,
      this.#start.lastRemovalSeen,
      latest?.isFresh && id < latest.snapshotId ? latest.snapshotId : 0,
    );
  }

  /** Its topics that are closed and read to their end. Empty for patterns, and once it has found all of them closed. */
  get closedTopics(): string[] {
    return this.#closings?.closedThrough(this.#start.id) ?? [];
  }

  /** Waits until a read may find something. False once the tail has reached its end, or is closed. */
  async ready(): Promise<boolean> {
    // Load closings before the first read, since cleanup may delete a closed topic while its reader is behind.
    if (this.#state !== "finished" && this.#closings?.isLoaded === false)
      await this.#closings.load(this.deps.store.reads);
    if (this.#state === "caught up" && this.#closings?.areAllClosed) await this.#endIfClosed(this.#closings);
    if (this.#state === "caught up" && !this.#hasWaited) this.#indexFilter();
    if (this.#state === "behind") await this.log.scheduler.next();
    else if (this.#state === "caught up") await this.#wakeSignal.wait();
    return this.#state !== "finished";
  }

  /** If it fails, the position has not moved, and it can be called again. */
  async read(size: PageSize): Promise<Page> {
    // One message wakes all its readers at once, so their filters share a time slice to keep the event loop free.
    const hasFilter = Number.isFinite(this.options.selection.scanBytes);
    if (hasFilter && this.log.filterSlice.isSpent) await this.log.scheduler.next();
    this.#wakeSignal.reset();
    if (this.generation !== this.log.generation) await this.#locateAgain();
    const { log, options } = this;
    const { selection, since, latest } = options;
    const start = this.#start;
    // A page ends at the snapshot id, so that the reader can tell when it has every key's current value.
    const isInSnapshot = latest !== undefined && start.id < latest.snapshotId;
    const head = isInSnapshot ? Math.min(latest.snapshotId, log.head) : log.head;
    const now = this.deps.clock.now();
    const filter = new PageFilter(options, now);
    const page = new PageBuilder(size, filter);
    let { id, lastRemovalSeen, gap } = start;
    let isShared = false;
    let hasReadStore = false;
    // Take at most one slice from the window, since those reads do not yield to the event loop.
    while (page.wantsMore && !isShared && id < Math.min(head, this.end)) {
      const { limit, maxBytes } = page.nextSlice;
      const range = { after: id, through: Math.min(head, this.end), limit, maxBytes, newestFirst: false };
      const recent = isInSnapshot ? undefined : this.#watch.read(range);
      isShared = recent !== undefined;
      hasReadStore ||= !isShared;
      const slice = this.#cutAtUntil(recent ?? (await log.readStored(selection.patterns, range)));
      if (isInSnapshot) await filter.loadLatestIds(this.deps.store.reads, slice.messages, latest.snapshotId);
      if (hasFilter && isShared) log.filterSlice.measure(() => page.add(slice));
      else page.add(slice);
      id = page.isAtEnd ? Math.min(range.through, this.end) : (page.reached ?? id);
    }
    // The window answers only for ranges that it has in full, so only a read of the store can have a gap.
    if (hasReadStore) {
      const found = await log.findGap(selection.patterns, {
        after: start.id,
        through: this.end,
        lastRemovalSeen,
        since: since ?? 0,
      });
      gap = joinGaps(gap, found.gap);
      lastRemovalSeen = found.lastRemovalSeen;
      if (latest !== undefined) this.#unsureAfter ??= start.id;
    }
    let hasMore = id < Math.min(isInSnapshot ? latest.snapshotId : head, this.end);
    if (!hasMore && id < this.end && this.#unsureAfter !== undefined)
      hasMore = await log.isCompactedBeyond(selection.patterns, this.#unsureAfter, id);
    // The page may reach into a part of the log that was lost meanwhile.
    if (this.generation !== log.generation) return this.read(size);
    if (!hasMore) this.#unsureAfter = undefined;

    const { counters } = this.deps;
    const oldest = page.messages[0];
    counters.countPage({ messages: page.messages, gap });
    if (oldest !== undefined && this.#state === "caught up") counters.liveDeliveries.add(now - oldest.createdAt);
    this.#start = { id, lastRemovalSeen, gap: null };
    if (this.#state !== "finished") this.#state = id >= this.end ? "finished" : id < log.head ? "behind" : "caught up";
    this.#storedWeight =
      hasMore && !isShared && oldest !== undefined ? Math.ceil(page.bytes / page.messages.length) : 0;
    const position = this.positionAt(id);
    const isRenewal = this.#renewedAt < log.renewedAt && id >= log.renewedAt;
    if (isRenewal) this.#renewedAt = log.renewedAt;
    return { messages: page.messages, removed: filter.removed, position, hasMore, head, gap, isShared, isRenewal };
  }

  /** Whether it is in the middle of a long read of the store, and wants every message there. */
  get canReadColumns(): boolean {
    if (this.#storedWeight === 0 || this.#storedWeight > MAX_COLUMN_WEIGHT) return false;
    if (this.generation !== this.log.generation) return false;
    const { selection, latest, until } = this.options;
    const isPlain = selection.acceptsAll && latest === undefined && until === null;
    return isPlain && this.deps.store.reads.messageColumns !== undefined;
  }

  /**
   * A faster `read`, while `canReadColumns`. It leaves all that is unusual to `read`: a gap, an expired message, or the
   * last page. Then it gives undefined, and the position has not moved.
   */
  async readColumns<Event>(size: PageSize, renderer: ColumnRenderer<Event>): Promise<RenderedPage<Event> | undefined> {
    const { log, end } = this;
    const { selection, since } = this.options;
    const { id: after, lastRemovalSeen } = this.#start;
    const through = Math.min(log.head, end) - 1;
    const { limit } = size;
    const maxBytes = fitPage(size.maxBytes);
    const range = { after, through, limit, maxBytes, meanWeight: this.#storedWeight, columns: renderer.columns };
    const page = await log.readColumns(selection.patterns, range);
    if (page === undefined) return undefined;
    const found = await log.findGap(selection.patterns, { after, through: end, lastRemovalSeen, since: since ?? 0 });
    const events = found.gap === null ? renderer.render(page) : undefined;
    if (events === undefined) return undefined;
    this.deps.counters.countPage({ messages: events, gap: null });
    this.#start = { ...found, id: page.ids.at(-1) as number };
    this.#storedWeight = page.meanWeight;
    return { events, ids: page.ids };
  }

  close(): void {
    this.#state = "finished";
    this.#watch.close();
    this.#cancelTimer?.();
    this.#wakeSignal.notify();
    this.onClose?.();
  }

  /** Left until the first wait, so that a single read does not pay for it. */
  #indexFilter(): void {
    this.#hasWaited = true;
    const { selection, latest, until } = this.options;
    // Those readers need the messages that fail their filter too, to learn of removed keys or of their end.
    if (latest !== undefined || until !== null) return;
    if (selection.conditions !== undefined) this.#watch.narrow(selection.conditions);
  }

  async #locateAgain(): Promise<void> {
    const { generation } = this.log;
    const start = await this.log.locate({ ...this.#start, snapshotId: 0 }, null);
    this.generation = generation;
    this.#start = { ...start, gap: joinGaps(start.gap, this.#start.gap) };
  }

  #cutAtUntil(slice: Slice): Slice {
    const { until } = this.options;
    const firstLate = until === null ? undefined : slice.messages.find((message) => message.createdAt >= until);
    if (firstLate === undefined) return slice;
    this.end = Math.min(this.end, firstLate.id - 1);
    return { messages: slice.messages.filter((message) => message.id < firstLate.id), stoppedAt: undefined };
  }

  async #endIfClosed(closings: ClosingTracker): Promise<void> {
    const lastId = await closings.lastId(this.deps.store.reads);
    if (lastId === undefined) return;
    await this.log.catchUp();
    this.#closings = undefined;
    // Read on to the head, since a deleted topic of the same name may have left a gap beyond `lastId`.
    this.end = Math.min(this.end, Math.max(lastId, this.log.head, this.#start.id));
    this.#wakeSignal.notify();
  }

  async #endAtHead(until: number): Promise<void> {
    const { store, clock } = this.deps;
    try {
      const head = await store.run("sealTime", { instant: until }, clock.now());
      await this.log.catchUp();
      this.end = Math.min(this.end, head);
      this.#wakeSignal.notify();
    } catch (error) {
      if (this.#state === "finished") return;
      this.deps.report(error);
      this.#cancelTimer = clock.after(RETRY_DELAY_MS, () => this.#endAtHead(until));
    }
  }
}
