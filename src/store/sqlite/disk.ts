import { statfsSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import { ReserveFile } from "./reserve-file.js";
import type { Statements } from "./statements.js";

const MiB = 1024 * 1024;
export const MAX_WAL_BYTES = 64 * MiB;
export const BUSY_TIMEOUT_MS = 5000;
const CHECK_INTERVAL_MS = 50;
/** Enough to checkpoint a write-ahead log of the usual length, and then keep committing. */
const RESERVE_FILE_BYTES = { least: 2 * MiB, most: 32 * MiB };

/** Keeps the write-ahead log short, and keeps room on the disk for acks, positions and deletions. */
export class Disk {
  /** Whether commands that need room may run. */
  hasRoom = true;
  readonly #reserve: ReserveFile;
  #checkedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly db: Database.Database,
    private readonly sql: Statements,
    private readonly path: string,
    private readonly reserveBytes: number,
    /** False under Litestream, where none of our own checkpoints could finish. */
    private readonly ownsCheckpoints: boolean,
  ) {
    this.#reserve = new ReserveFile(path);
  }

  /** Updates `hasRoom`, and checkpoints if needed. Call it before each transaction. */
  check(): void {
    if (performance.now() - this.#checkedAt < CHECK_INTERVAL_MS) return;
    const { bavail, bsize } = statfsSync(this.path);
    const free = bavail * bsize + this.#reserve.bytes - this.#checkpointGrowth();
    const reusable = this.sql.value<number>(
      "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
    );
    const walBytes = sizeOf(`${this.path}-wal`);
    this.hasRoom = free + (reusable ?? 0) >= this.reserveBytes;
    if (free >= this.reserveBytes) {
      this.#reserve.growTo(
        Math.min(RESERVE_FILE_BYTES.least + 2 * walBytes, RESERVE_FILE_BYTES.most, this.reserveBytes),
      );
    }
    if (this.ownsCheckpoints) {
      // Automatic checkpoints never wait, so readers that overlap without a pause would let the WAL grow for ever.
      if (walBytes > MAX_WAL_BYTES) this.checkpoint("TRUNCATE");
      // After a checkpoint the WAL reuses its space, instead of growing into the reserve.
      else if (free < this.reserveBytes) this.checkpoint("PASSIVE");
    }
    this.#checkedAt = performance.now();
  }

  /** Cuts the file, if the database has become shorter than it. */
  trimFile(): void {
    if (this.ownsCheckpoints && this.#databaseBytes() < sizeOf(this.path)) this.checkpoint("TRUNCATE");
  }

  /** Whether a long read, such as a backup, keeps much of the WAL from being checkpointed. */
  isWalHeldUp(): boolean {
    if (this.#uncheckpointedBytes() <= MAX_WAL_BYTES / 2) return false;
    // The read may have ended, with no commit since to bring about a checkpoint.
    if (this.ownsCheckpoints) this.checkpoint("PASSIVE");
    return this.#uncheckpointedBytes() > MAX_WAL_BYTES / 2;
  }

  isFull(error: unknown): boolean {
    const code = error instanceof Database.SqliteError ? error.code : "";
    if (code === "SQLITE_FULL") return true;
    // SQLite reports an exceeded quota, or no space for its WAL index, as an I/O error. A test write tells them apart.
    const mayBe = code === "SQLITE_IOERR_WRITE" || code === "SQLITE_IOERR_SHMSIZE";
    return mayBe && this.#reserve.isRefusedAt(Math.max(sizeOf(this.path), sizeOf(`${this.path}-wal`)));
  }

  /** Empties the WAL but keeps its size, so that the next commits need nothing from the disk. */
  reuseWal(): void {
    this.#reserve.release(this.#checkpointGrowth());
    this.checkpoint("RESTART");
  }

  releaseReserve(): void {
    this.#reserve.release();
    this.checkpoint("RESTART");
  }

  close(): void {
    this.#reserve.close();
  }

  /** How much the database file will grow at the next checkpoint. */
  #checkpointGrowth(): number {
    return Math.max(this.#databaseBytes() - sizeOf(this.path), 0);
  }

  #uncheckpointedBytes(): number {
    const { log, checkpointed } = this.sql.row("PRAGMA wal_checkpoint(NOOP)") as Record<"log" | "checkpointed", number>;
    return (log - checkpointed) * (this.sql.value("PRAGMA page_size") as number);
  }

  #databaseBytes(): number {
    return this.sql.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") as number;
  }

  checkpoint(mode: "PASSIVE" | "RESTART" | "TRUNCATE"): void {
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

/** 0 if the file is missing. */
export function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}
