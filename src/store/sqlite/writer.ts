import { statfsSync, statSync } from "node:fs";
import Database from "better-sqlite3";
import type { Failure, Outcome } from "../../rules/command.js";
import { commandNamed } from "../../rules/commands.js";
import type { Tx } from "../../rules/tx.js";
import { type NamedCall, runGroup } from "../group.js";
import { bookmarkRows } from "./bookmark-rows.js";
import { consumerRows } from "./consumer-rows.js";
import { logReads } from "./log-reads.js";
import { logRows } from "./log-rows.js";
import { retentionRows } from "./retention-rows.js";
import { Statements } from "./statements.js";

const MiB = 1024 * 1024;
const MAX_WAL_BYTES = 64 * MiB;
const DISK_CHECK_INTERVAL_MS = 50;

const DISK_FULL: Failure = {
  code: "STORAGE_FULL",
  message: "The broker's disk is full, so nothing was stored. Free some space, then try again.",
};

export interface WriterOptions {
  path: string;
  /** Commands that need room are refused while less than this is free. */
  reserveBytes: number;
}

/** The one connection that writes. */
export class Writer {
  readonly #db: Database.Database;
  readonly #sql: Statements;
  readonly #tx: Tx;
  #hasRoom = true;
  #diskCheckedAt = Number.NEGATIVE_INFINITY;

  constructor(private readonly options: WriterOptions) {
    this.#db = new Database(options.path, { fileMustExist: true, timeout: 5000 });
    // better-sqlite3 defaults to NORMAL in WAL mode, which loses answered commits to a power cut.
    this.#db.pragma("synchronous = FULL");
    // On macOS a plain fsync stops at the drive's cache. Elsewhere this does nothing.
    this.#db.pragma("fullfsync = ON");
    this.#db.pragma("wal_autocheckpoint = 4000");
    this.#db.pragma(`journal_size_limit = ${MAX_WAL_BYTES / 2}`);
    this.#sql = new Statements(this.#db);
    this.#tx = {
      ...logReads(this.#sql),
      ...logRows(this.#sql),
      ...retentionRows(this.#sql),
      ...consumerRows(this.#sql),
      ...bookmarkRows(this.#sql),
    };
  }

  /** Runs the calls in one synced transaction. If that fails, each gets its own, so that only the culprit fails. */
  async commit(calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    try {
      this.#lookAfterDisk();
      if (!this.#hasRoom && calls.some((call) => commandNamed(call.name).needsRoom)) {
        return calls.length === 1 ? [{ failure: DISK_FULL }] : await this.#commitEach(calls);
      }
      this.#sql.run("BEGIN IMMEDIATE");
      const outcomes = await runGroup(this.#tx, calls);
      this.#sql.run("COMMIT");
      return outcomes;
    } catch (error) {
      if (this.#db.inTransaction) this.#sql.run("ROLLBACK");
      const failure = toFailure(error);
      return calls.length === 1 || failure.code === "UNAVAILABLE"
        ? calls.map(() => ({ failure }))
        : this.#commitEach(calls);
    }
  }

  async #commitEach(calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    const outcomes: Outcome<unknown>[] = [];
    for (const call of calls) outcomes.push(...(await this.commit([call])));
    return outcomes;
  }

  #lookAfterDisk(): void {
    if (performance.now() - this.#diskCheckedAt < DISK_CHECK_INTERVAL_MS) return;
    this.#diskCheckedAt = performance.now();
    const { path, reserveBytes } = this.options;
    const disk = statfsSync(path);
    const reusable = this.#sql.value<number>(
      "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size",
    );
    this.#hasRoom = disk.bavail * disk.bsize + (reusable ?? 0) >= reserveBytes;
    if ((statSync(`${path}-wal`, { throwIfNoEntry: false })?.size ?? 0) > MAX_WAL_BYTES) this.#restartWal();
  }

  /** Automatic checkpoints never wait, so readers that overlap without a pause would let the WAL grow for ever. */
  #restartWal(): void {
    // Long enough for the broker's own reads. Another program's long read must not stall every publish.
    this.#db.pragma("busy_timeout = 20");
    this.#db.pragma("wal_checkpoint(TRUNCATE)");
    this.#db.pragma("busy_timeout = 5000");
    this.#diskCheckedAt = performance.now();
  }

  /** As the last connection to close, it folds the WAL into the file and removes it. */
  close(): void {
    this.#db.close();
  }
}

function toFailure(error: unknown): Failure {
  const code = error instanceof Database.SqliteError ? error.code : "";
  if (code === "SQLITE_FULL") return DISK_FULL;
  if (code.startsWith("SQLITE_BUSY")) {
    return { code: "UNAVAILABLE", message: "Another program holds the database's write lock. Try again shortly." };
  }
  return { code: "INTERNAL", message: error instanceof Error ? (error.stack ?? error.message) : String(error) };
}
