import type { Selection } from "../../model/filter/selection.js";
import type { Message } from "../../model/message.js";
import type { RetentionReads } from "../../rules/ports/retention-rows.js";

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
