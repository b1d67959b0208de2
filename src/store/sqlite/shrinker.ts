import type { Database } from "better-sqlite3";
import type { Statements } from "./statements.js";

/** Less free space than either of these is left for new messages. */
const WORTH_RELEASING = { bytes: 16 * 1024 * 1024, share: 0.1 };
/** How long pages must stay free before they are released. */
const WAIT_MS = { first: 10_000, most: 4 * 60 * 60 * 1000 };
/** A step ends at either. Moving a page takes longer the more free pages there are. */
const STEP = { ms: 4, pages: 512 };
const PAGES_PER_STATEMENT = 8;

/** Makes the file shorter once a large part of it stays free, by moving its last pages into free ones. */
export class Shrinker {
  #waitMs = WAIT_MS.first;
  /** The fewest pages that have been free since some time. */
  #unused: { pages: number; since: number } | undefined;
  /** A length at which the file has taken back half of what was last released, and since when that had been free. */
  #regrown: { pages: number; since: number } | undefined;
  #pagesToRelease = 0;

  constructor(
    private readonly db: Database,
    private readonly sql: Statements,
  ) {}

  get hasWork(): boolean {
    return this.#pagesToRelease > 0;
  }

  /** Decides whether to shrink. Call it about once a second. */
  measure(now: number): void {
    if (this.hasWork) return;
    const { total, free, pageBytes, canShrink } = this.sql.row(
      `SELECT page_count AS total, freelist_count AS free, page_size AS pageBytes, auto_vacuum AS canShrink
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size, pragma_auto_vacuum`,
    ) as Record<"total" | "free" | "pageBytes" | "canShrink", number>;
    if (this.#regrown !== undefined && total >= this.#regrown.pages) {
      // The space was needed after all. A log that fills and empties in turn keeps it from now on.
      const longerMs = 4 * (now - this.#regrown.since);
      if (longerMs <= WAIT_MS.most) this.#waitMs = Math.max(this.#waitMs, longerMs);
      this.#regrown = undefined;
    }
    if (!canShrink || free * pageBytes < WORTH_RELEASING.bytes || free < total * WORTH_RELEASING.share) {
      this.#unused = undefined;
      return;
    }
    const { pages = free, since = now } = this.#unused ?? {};
    this.#unused = { pages: Math.min(pages, free), since };
    if (now - since < this.#waitMs) return;
    this.#pagesToRelease = this.#unused.pages;
    this.#regrown = { pages: total - this.#unused.pages / 2, since };
    this.#unused = undefined;
  }

  /**
   * One short transaction, whose milliseconds it returns. The file itself is cut at the next checkpoint. After a
   * failure, the wait starts over.
   */
  step(): number {
    const startedAt = performance.now();
    const wanted = this.#pagesToRelease;
    this.#pagesToRelease = 0;
    let released = 0;
    this.db
      .transaction(() => {
        const endAt = performance.now() + STEP.ms;
        do {
          this.db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STATEMENT})`);
          released += PAGES_PER_STATEMENT;
        } while (released < Math.min(wanted, STEP.pages) && performance.now() < endAt);
      })
      .immediate();
    this.#pagesToRelease = Math.min(wanted - released, this.sql.value("PRAGMA freelist_count") as number);
    return performance.now() - startedAt;
  }
}
