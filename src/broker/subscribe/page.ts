import { type Message, weightOf } from "../../model/message.js";
import type { Gap, Position } from "../../model/position.js";
import type { Slice } from "../../rules/ports/log-reads.js";
import type { WaitingCaller } from "../deps.js";
import type { PageFilter, RemovedKey } from "./page-filter.js";

export interface Page {
  messages: Message[];
  removed: RemovedKey[];
  /** Where the next read starts. It is past any messages that were skipped. */
  position: Position;
  hasMore: boolean;
  head: number;
  gap: Gap | null;
  /** Only for a subscription that asks. */
  closedTopics?: string[];
  /** Whether other readers get these same message objects, which makes it worth caching their rendered text. */
  isShared: boolean;
}

export interface PageSize {
  limit: number;
  /** A page ends with the message that reaches this size, so even an oversized message is delivered. */
  maxBytes: number;
}

/** Divides a byte budget by the number of pages that the caller will have in memory at once. */
export function shareOf(bytes: number, { pageCopies = 1 }: Pick<WaitingCaller, "pageCopies">): number {
  return Math.ceil(bytes / pageCopies);
}

/** One page scans at most this many slices, of at most this many rows, however few messages pass its filter. */
const MAX_SLICES = 8;
const MAX_SLICE_ROWS = 1024;

/** Fills one page from slices of the log, in either direction. */
export class PageBuilder {
  readonly messages: Message[] = [];
  /** The last id examined, whether its message was taken or skipped. */
  reached: number | undefined;
  /** Whether the whole range has been examined. */
  isAtEnd = false;
  #bytes = 0;
  #slices = 0;
  #scannedBytes = 0;

  constructor(
    private readonly size: PageSize,
    private readonly filter: PageFilter,
  ) {}

  get wantsMore(): boolean {
    return !this.isAtEnd && !this.#isFull && this.#slices < MAX_SLICES && this.#scannedBytes < this.filter.scanBytes;
  }

  /** Asks for one more row than fits, to learn whether more follow. Grows while slices fail to fill the page. */
  get nextSlice(): PageSize {
    const rows = Math.min(this.#slices === 0 ? 0 : 16 * 4 ** this.#slices, MAX_SLICE_ROWS);
    const maxBytes = Math.min(this.size.maxBytes, this.filter.scanBytes - this.#scannedBytes);
    return { limit: Math.max(this.size.limit - this.messages.length + 1, rows), maxBytes };
  }

  get #isFull(): boolean {
    return this.messages.length >= this.size.limit || this.#bytes + this.filter.removedBytes >= this.size.maxBytes;
  }

  add(slice: Slice): void {
    this.#slices++;
    for (const message of slice.messages) {
      this.#scannedBytes += message.bytes;
      const isAccepted = this.filter.accepts(message);
      if (isAccepted) {
        if (this.#isFull) return;
        this.messages.push(message);
        this.#bytes += weightOf(message);
      }
      this.filter.passed(message, isAccepted);
      this.reached = message.id;
    }
    this.reached = slice.stoppedAt ?? this.reached;
    this.isAtEnd = slice.stoppedAt === undefined;
  }
}
