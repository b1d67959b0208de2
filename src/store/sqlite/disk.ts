import { statfsSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { SpareRoom } from "./spare-room.js";
import type { Statements } from "./statements.js";

const MiB = 1024 * 1024;
export const MAX_WAL_BYTES = 64 * MiB;
export const BUSY_TIMEOUT_MS = 5000;
const CHECK_INTERVAL_MS = 50;
/** Enough to fold a write-ahead log of the usual length into the file, and then to go on. */
const SPARE_BYTES = { least: 2 * MiB, most: 32 * MiB };

/** Keeps the write-ahead log short, and keeps room on the disk for acks, positions and deletions. */
export class Disk {
  /** Whether commands that need room may run. */
  hasRoom = true;
  readonly #spare: SpareRoom;
  #checkedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly db: Database.Database,
    private readonly sql: Statements,
    private readonly path: string,
    private readonly reserveBytes: number,
  ) {
    this.#spare = new SpareRoom(path);
  }

  /** Call it before each transaction. */
  lookAfter(): void {
    if (performance.now() - this.#checkedAt < CHECK_INTERVAL_MS) return;
    const { bavail, bsize } = statfsSync(this.path);
    const free = bavail * bsize + this.#spare.bytes - this.#unfoldedBytes();
    const reusable = this.sql.value<number>(
      "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
    );
    const walBytes = this.#sizeOf("-wal");
    this.hasRoom = free + (reusable ?? 0) >= this.reserveBytes;
    if (free >= this.reserveBytes) {
      this.#spare.growTo(Math.min(SPARE_BYTES.least + 2 * walBytes, SPARE_BYTES.most, this.reserveBytes));
    }
    // Automatic checkpoints never wait, so readers that overlap without a pause would let the WAL grow for ever.
    if (walBytes > MAX_WAL_BYTES) this.#fold("TRUNCATE");
    // The WAL then starts over in the room that it has, and does not grow into the reserve.
    else if (free < this.reserveBytes) this.#fold("PASSIVE");
    this.#checkedAt = performance.now();
  }

  isFull(error: unknown): boolean {
    const code = error instanceof Database.SqliteError ? error.code : "";
    if (code === "SQLITE_FULL") return true;
    // SQLite reports a quota, and a full disk under its index, like a disk that has failed.
    const mayBe = code === "SQLITE_IOERR_WRITE" || code === "SQLITE_IOERR_SHMSIZE";
    return mayBe && this.#spare.isRefusedAt(Math.max(this.#sizeOf(""), this.#sizeOf("-wal")));
  }

  /** Empties the WAL but keeps its size, so that the next commits need nothing from the disk. */
  reuseWal(): void {
    this.#spare.giveBack(this.#unfoldedBytes());
    this.#fold("RESTART");
  }

  useSpareRoom(): void {
    this.#spare.giveBack();
    this.#fold("RESTART");
  }

  close(): void {
    this.#spare.close();
  }

  /** How much the file will grow when the WAL is folded into it. */
  #unfoldedBytes(): number {
    const bytes = this.sql.value<number>("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size");
    return Math.max((bytes ?? 0) - this.#sizeOf(""), 0);
  }

  #sizeOf(suffix: string): number {
    return statSync(this.path + suffix, { throwIfNoEntry: false })?.size ?? 0;
  }

  #fold(mode: "PASSIVE" | "RESTART" | "TRUNCATE"): void {
    // Long enough for the broker's own reads. Another program's long read must not stall every publish.
    this.db.pragma("busy_timeout = 20");
    try {
      this.db.pragma(`wal_checkpoint(${mode})`);
    } catch (error) {
      // The commit that follows may fit all the same.
      if (!this.isFull(error)) throw error;
    } finally {
      this.db.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    }
  }
}
