import type { Selection } from "../../model/filter/selection.js";
import { type Message, weightOf } from "../../model/message.js";
import type { Gap, Position } from "../../model/position.js";
import type { Slice } from "../../rules/ports/log-reads.js";
import type { RetentionReads } from "../../rules/ports/retention-rows.js";
import { fitPage } from "../../runtime/memory-limit.js";
import type { WaitingCaller } from "../deps.js";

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
  /** The client should be given `position` even if there is nothing else to send. See `Log.renewPositions`. */
  isRenewal?: boolean;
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
  readonly #size: PageSize;
  #bytes = 0;
  #slices = 0;
  #scannedBytes = 0;

  constructor(
    { limit, maxBytes }: PageSize,
    private readonly filter: PageFilter,
  ) {
    this.#size = { limit, maxBytes: fitPage(maxBytes) };
  }

  /** The weight of its messages. */
  get bytes(): number {
    return this.#bytes;
  }

  get wantsMore(): boolean {
    return !this.isAtEnd && !this.#isFull && this.#slices < MAX_SLICES && this.#scannedBytes < this.filter.scanBytes;
  }

  /** Asks for one more row than fits, to learn whether more follow. Grows while slices fail to fill the page. */
  get nextSlice(): PageSize {
    const rows = Math.min(this.#slices === 0 ? 0 : 16 * 4 ** this.#slices, MAX_SLICE_ROWS);
    const maxBytes = Math.min(this.#size.maxBytes, this.filter.scanBytes - this.#scannedBytes);
    return { limit: Math.max(this.#size.limit - this.messages.length + 1, rows), maxBytes };
  }

  get #isFull(): boolean {
    return this.messages.length >= this.#size.limit || this.#bytes + this.filter.removedBytes >= this.#size.maxBytes;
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

export interface RemovedKey {
  topic: string;
  key: string;
}

/** For `latestPerKey`: up to `snapshotId` the reader gets only each key's latest message, and after it every one. */
export interface Latest {
  snapshotId: number;
  /** True if the reader starts with no state, and so has no keys to remove. One that resumes is told which are gone. */
  isFresh: boolean;
}

export interface PageFilterOptions {
  selection: Selection;
  since: number | null;
  latest: Latest | undefined;
}

/** Decides, for one page, which of the messages on a reader's topics it gets. */
export class PageFilter {
  readonly #removed = new Map<string, RemovedKey>();
  #removedBytes = 0;
  #latestIds: ReadonlySet<number> = new Set();

  constructor(
    private readonly options: PageFilterOptions,
    private readonly now: number,
  ) {}

  /** Keys whose last message in the page has a null payload, or did not pass the reader's filter. */
  get removed(): RemovedKey[] {
    return [...this.#removed.values()];
  }

  /** See `Selection.scanBytes`. */
  get scanBytes(): number {
    return this.options.selection.scanBytes;
  }

  /** An upper bound on the size of `removed`. */
  get removedBytes(): number {
    return this.#removedBytes;
  }

  /** Call this for each slice up to the snapshot id, before calling `accepts` on its messages. */
  async loadLatestIds(reads: RetentionReads, messages: readonly Message[], snapshotId: number): Promise<void> {
    const keyed = messages.filter((message) => message.key !== null).map((message) => message.id);
    this.#latestIds = new Set(keyed.length === 0 ? [] : await reads.latestAmong(keyed, snapshotId));
  }

  /** Picks a key's latest message before filtering, so an older value never replaces one that fails the filter. */
  accepts(message: Message): boolean {
    return this.#isCandidate(message) && this.options.selection.accepts(message, this.now);
  }

  /** Call this for each message that the page takes or skips. It keeps `removed` up to date. */
  passed(message: Message, wasTaken: boolean): void {
    const { latest, selection } = this.options;
    const { topic, key, owner } = message;
    if (latest === undefined || key === null || (latest.isFresh && message.id <= latest.snapshotId)) return;
    if (!this.#isCandidate(message) || !selection.canSee(message)) return;
    const version = JSON.stringify([topic, owner, key]);
    if (wasTaken && !isTombstone(message)) {
      this.#removed.delete(version);
    } else if (!this.#removed.has(version)) {
      this.#removed.set(version, { topic, key });
      this.#removedBytes += Buffer.byteLength(version);
    }
  }

  #isCandidate(message: Message): boolean {
    const { since, latest } = this.options;
    if (since !== null && message.createdAt < since) return false;
    if (latest === undefined || message.key === null || message.id > latest.snapshotId) return true;
    return this.#latestIds.has(message.id) && !(latest.isFresh && isTombstone(message));
  }
}

function isTombstone(message: Message): boolean {
  return message.payloadText === "null";
}
