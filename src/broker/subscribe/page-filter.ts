import type { Selection } from "../../model/filter/selection.js";
import type { Message } from "../../model/message.js";
import type { RetentionReads } from "../../rules/ports/retention-rows.js";

export interface RemovedKey {
  topic: string;
  key: string;
}

/** How a reader wants only the latest message of each key, up to a point. */
export interface Latest {
  snapshotId: number;
  /** A reader that starts with nothing has no key to remove. One that resumes must hear of those that are gone. */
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

  /** Keys whose last message in the page is null, or was not accepted. */
  get removed(): RemovedKey[] {
    return [...this.#removed.values()];
  }

  /** See `Selection.scanBytes`. */
  get scanBytes(): number {
    return this.options.selection.scanBytes;
  }

  /** At least what `removed` weighs. */
  get removedBytes(): number {
    return this.#removedBytes;
  }

  /** Call this with each slice of the pinned part before judging its messages. */
  async learnLatest(reads: RetentionReads, messages: readonly Message[], snapshotId: number): Promise<void> {
    const keyed = messages.filter((message) => message.key !== null).map((message) => message.id);
    this.#latestIds = new Set(keyed.length === 0 ? [] : await reads.latestAmong(keyed, snapshotId));
  }

  /** The latest is chosen first and filtered second, so an old value never stands in for one that fails. */
  accepts(message: Message): boolean {
    return this.#isInPlay(message) && this.options.selection.accepts(message, this.now);
  }

  /** The page has moved past this message. */
  passed(message: Message, wasTaken: boolean): void {
    const { latest, selection } = this.options;
    const { topic, key, owner } = message;
    if (latest === undefined || key === null || (latest.isFresh && message.id <= latest.snapshotId)) return;
    if (!this.#isInPlay(message) || !selection.canSee(message)) return;
    const version = JSON.stringify([topic, owner, key]);
    if (wasTaken && !isTombstone(message)) {
      this.#removed.delete(version);
    } else if (!this.#removed.has(version)) {
      this.#removed.set(version, { topic, key });
      this.#removedBytes += Buffer.byteLength(version);
    }
  }

  #isInPlay(message: Message): boolean {
    const { since, latest } = this.options;
    if (since !== null && message.createdAt < since) return false;
    if (latest === undefined || message.key === null || message.id > latest.snapshotId) return true;
    return this.#latestIds.has(message.id) && !(latest.isFresh && isTombstone(message));
  }
}

function isTombstone(message: Message): boolean {
  return message.payloadText === "null";
}
