import type { Permit } from "../broker/access/permit.js";
import type { ReadKind } from "../broker/deps.js";
import type { ResumeRecord } from "../broker/resume/resume-records.js";
import type { PageSize } from "../broker/subscribe/page.js";
import type { ColumnRenderer } from "../broker/subscribe/tail.js";
import type { Position } from "../model/position.js";
import type { Context } from "./context.js";

/**
 * A running subscription, which a transport pulls a batch at a time. It waits with `ready`, and calls `take` only when
 * its socket has room, so an idle or slow subscriber keeps no messages in memory.
 */
export class Feed<Event, Item = unknown> {
  readonly resumeRecord: ResumeRecord | undefined;
  /** Where it starts, for a feed of the log. */
  readonly position: Position | undefined;
  #readError: unknown;

  constructor(
    private readonly source: FeedSource<Item>,
    private readonly render: (items: Item[], isShared: boolean) => Event[],
    private readonly context: Context,
    private readonly columnRenderer?: ColumnRenderer<Event>,
  ) {
    this.resumeRecord = source.resumeRecord;
    this.position = source.reader.position;
    source.permit?.whenRefused(() => source.reader.close());
  }

  get readKind(): ReadKind | undefined {
    return this.source.readKind;
  }

  /** Waits until there may be something to take, also through an outage. False once it has ended. */
  ready(): Promise<boolean> {
    const { reader, permit } = this.source;
    const ready =
      this.#readError === undefined
        ? reader.ready().catch((error: unknown) => this.#readyAfter(error))
        : this.#readyToReadAgain();
    return permit === undefined ? ready : ready.then(permit.gate);
  }

  /** Reads a batch and renders it. If rendering throws, the resume record stays before the batch. */
  async take(): Promise<Batch<Event>> {
    // An allow can lapse while the socket has no room.
    if (this.source.permit?.isValid === false) return { events: [], isShared: false };
    let batch: Batch<Item>;
    try {
      const reading = this.columnRenderer && this.source.readRendered?.(this.columnRenderer);
      const rendered = reading && (await reading);
      if (rendered !== undefined) {
        await this.#checkToken();
        return rendered;
      }
      batch = await this.source.read();
      const checking = this.#checkToken();
      if (checking !== undefined) await checking;
    } catch (error) {
      // Left for `ready`, because waiting out an outage here would block the other reads of this socket.
      this.#readError = error;
      return { events: [], isShared: false };
    }
    const { events, isShared, position, positionAt, isRenewal } = batch;
    return { events: this.render(events, isShared), isShared, position, positionAt, isRenewal };
  }

  close(): void {
    this.source.reader.close();
    this.source.permit?.close();
  }

  /** A broker's own commits, as of schedules, reach its readers whether or not it has heard of a revocation. */
  #checkToken(): Promise<void> | undefined {
    return this.context.broker.revokedTokens.checkIfLagging(this.context.token);
  }

  async #readyToReadAgain(): Promise<boolean> {
    await this.context.broker.waitUntilAvailable(this.context, this.#readError);
    this.#readError = undefined;
    return true;
  }

  async #readyAfter(error: unknown): Promise<boolean> {
    const { context, source } = this;
    await context.broker.waitUntilAvailable(context, error);
    return context.broker.retryWhileUnavailable(context, () => source.reader.ready());
  }
}

/** What a feed reads from. The resolver of a subscription field returns one. */
export interface FeedSource<Item> {
  /** The broker's side: a tail of the log, a consumer's deliveries, or a watch of presence. */
  readonly reader: { ready(): Promise<boolean>; close(): void; readonly position?: Position };
  read(): Promise<Batch<Item>>;
  /** A faster way to the next batch, if its items are messages as they are stored. Undefined means: call `read`. */
  readRendered?<Event>(renderer: ColumnRenderer<Event>): Promise<Batch<Event> | undefined> | undefined;
  /** For a source of messages: the size of its next batch, which may be changed. */
  readonly size?: PageSize;
  readonly readKind?: ReadKind;
  readonly resumeRecord?: ResumeRecord;
  /** Set if the reader depends on what the application allows. */
  readonly permit?: Permit;
}

export interface Batch<Event> {
  events: Event[];
  /** Whether other readers are likely to get the same message objects, so that their rendering is worth caching. */
  isShared: boolean;
  /** For the resume record, once the client has these events. */
  position?: Position;
  /** See `Page.isRenewal`. */
  isRenewal?: boolean;
  /** The position of a client that has the events up to this one. Call it before the next `take`. */
  positionAt?(index: number): Position;
}

/** Large enough to spread the cost of a write, and small enough that a slow reader takes little memory. */
export const MESSAGES_PER_BATCH = { limit: 1000, maxBytes: 256 * 1024 };
