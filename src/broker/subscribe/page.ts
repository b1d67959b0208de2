import { type Message, weightOf } from "../../model/message.js";
import type { Gap, Position } from "../../model/position.js";
import type { Slice } from "../../rules/ports/log-reads.js";
import type { WaitingCaller } from "../deps.js";
import type { PageFilter, RemovedKey } from "./page-filter.js";

export interface Page {
  messages: Message[];
  removed: RemovedKey[];
  /** Where to go on from. It moves past messages that were skipped. */
  position: Position;
  hasMore: boolean;
  head: number;
  gap: Gap | null;
  /** Whether other readers hold these same message objects, so that work done on them is worth keeping. */
  isShared: boolean;
}

export interface PageSize {
  limit: number;
  /** A page ends with the message that reaches this, so it is never empty for want of room. */
  maxBytes: number;
}

/** The caller's share of a budget of bytes. */
export function shareOf(bytes: number, { pageCopies = 1 }: Pick<WaitingCaller, "pageCopies">): number {
  return Math.ceil(bytes / pageCopies);
}

/** The scan budget of one page, as a number of slices and the most rows in each. */
const MAX_SLICES = 8;
const MAX_SLICE_ROWS = 1024;

/** Fills one page from slices of the log, in either direction. */
export class PageBuilder {
  readonly messages: Message[] = [];
  /** The last id dealt with, whether it was taken or skipped. */
  reached: number | undefined;
  /** Whether the whole range has been dealt with. */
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

  /** One more than fits, to learn whether there is more. Larger while slices fail to fill the page. */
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
