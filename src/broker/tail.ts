import type { Message } from "../model/message.js";
import type { Gap } from "../model/position.js";
import type { Selection } from "../model/selection.js";
import type { Slice } from "../rules/log-reads.js";
import { atInstant, type CancelTimer } from "./clock.js";
import { Doorbell } from "./doorbell.js";
import type { Log } from "./log.js";
import { type Page, PageBuilder, type PageSize } from "./page.js";
import type { Runtime } from "./runtime.js";
import type { Watch } from "./window.js";

export interface TailOptions {
  selection: Selection;
  after: number;
  /** The last id wanted, if there is one. */
  through?: number;
  since: number | null;
  until: number | null;
}

const RETRY_DELAY_MS = 500;

/**
 * A position in the log that moves forward as it is read. It holds no messages, so a reader that stops costs nothing.
 * Call `ready` and `read` in turn, and `close` at the end.
 */
export class Tail {
  readonly #doorbell = new Doorbell();
  readonly #watch: Watch;
  #cancelTimer: CancelTimer | undefined;
  #state: "new" | "behind" | "caught up" | "finished" = "new";

  private constructor(
    private readonly runtime: Runtime,
    private readonly log: Log,
    private readonly options: TailOptions,
    private position: number,
    private gap: Gap | null,
    /** The last id to read, once that is known. */
    private end: number,
    private generation: number,
  ) {
    this.#watch = log.window.watch(options.selection.patterns, this.#doorbell.ring);
    const { until } = options;
    if (until !== null) this.#cancelTimer = atInstant(runtime.clock, until, () => this.#endAtHead(until));
  }

  static async open(runtime: Runtime, log: Log, options: TailOptions): Promise<Tail> {
    const { generation } = log;
    const { position, gap } = await log.locate(options.after, options.since);
    const beforeUntil = options.until === null ? undefined : await log.lastIdBefore(options.until);
    const end = Math.min(options.through ?? Number.POSITIVE_INFINITY, beforeUntil ?? Number.POSITIVE_INFINITY);
    return new Tail(runtime, log, options, position, gap, end, generation);
  }

  /** Waits until a read may find something. False once the tail has reached its end, or is closed. */
  async ready(): Promise<boolean> {
    if (this.#state === "behind") await this.log.turns.next();
    else if (this.#state === "caught up") await this.#doorbell.wait();
    return this.#state !== "finished";
  }

  /** If it fails, the position has not moved, and it can be called again. */
  async read(size: PageSize): Promise<Page> {
    this.#doorbell.reset();
    if (this.generation !== this.log.generation) await this.#locateAgain();
    const { head } = this.log;
    const { selection, since } = this.options;
    const now = this.runtime.clock.now();
    const page = new PageBuilder(
      size,
      (message: Message) => (since === null || message.createdAt >= since) && selection.accepts(message, now),
    );
    let { position } = this;
    let isShared = false;
    // One slice of the window is enough for a page, since nothing yields to the event loop between those.
    while (page.wantsMore && !isShared && position < Math.min(head, this.end)) {
      const { limit, maxBytes } = page.nextSlice;
      const range = { after: position, through: Math.min(head, this.end), limit, maxBytes, newestFirst: false };
      const recent = this.#watch.read(range);
      isShared = recent !== undefined;
      page.add(this.#cutAtUntil(recent ?? (await this.log.readStored(selection.patterns, range))));
      position = page.isAtEnd ? Math.min(range.through, this.end) : (page.reached ?? position);
    }

    const { gap } = this;
    const hasMore = position < Math.min(head, this.end);
    this.position = position;
    this.gap = null;
    if (this.#state !== "finished") this.#state = hasMore ? "behind" : position >= this.end ? "finished" : "caught up";
    return { messages: page.messages, position, hasMore, head, gap, isShared };
  }

  close(): void {
    this.#state = "finished";
    this.#watch.close();
    this.#cancelTimer?.();
    this.#doorbell.ring();
  }

  async #locateAgain(): Promise<void> {
    const { generation } = this.log;
    const { position, gap } = await this.log.locate(this.position, this.options.since);
    this.generation = generation;
    this.position = position;
    this.gap ??= gap;
  }

  #cutAtUntil(slice: Slice): Slice {
    const { until } = this.options;
    const firstLate = until === null ? undefined : slice.messages.find((message) => message.createdAt >= until);
    if (firstLate === undefined) return slice;
    this.end = Math.min(this.end, firstLate.id - 1);
    return { messages: slice.messages.filter((message) => message.id < firstLate.id), stoppedAt: undefined };
  }

  async #endAtHead(until: number): Promise<void> {
    const { store, clock } = this.runtime;
    try {
      const head = await store.run("sealTime", { instant: until }, clock.now());
      await this.log.catchUp();
      this.end = Math.min(this.end, head);
      this.#doorbell.ring();
    } catch (error) {
      if (this.#state === "finished") return;
      this.runtime.report(error);
      this.#cancelTimer = clock.after(RETRY_DELAY_MS, () => this.#endAtHead(until));
    }
  }
}
