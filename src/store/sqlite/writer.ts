import Database from "better-sqlite3";
import { atOnce } from "../../model/long-work.js";
import type { Failure, Outcome } from "../../rules/command.js";
import { commandNamed } from "../../rules/commands.js";
import type { Tx } from "../../rules/ports/tx.js";
import { type NamedCall, runGroup, Sequences } from "../group.js";
import { BUSY_TIMEOUT_MS, Disk, MAX_WAL_BYTES } from "./disk.js";
import { LitestreamCheckpoints } from "./litestream/checkpoints.js";
import { ControlSocket } from "./litestream/control-socket.js";
import { fileIdOf, hasLitestreamTables } from "./litestream/replicated-file.js";
import { consumerRows } from "./rows/consumer-rows.js";
import { logReads } from "./rows/log-reads.js";
import { logRows } from "./rows/log-rows.js";
import { producerRows } from "./rows/producer-rows.js";
import { resumeRows } from "./rows/resume-rows.js";
import { retentionRows } from "./rows/retention-rows.js";
import { revocationRows } from "./rows/revocation-rows.js";
import { scheduleRows } from "./rows/schedule-rows.js";
import { typeRows } from "./rows/type-rows.js";
import { AnswerIndex, unconfirmedRows } from "./rows/unconfirmed-rows.js";
import { Shrinker } from "./shrinker.js";
import { Statements } from "./statements.js";

const CHECKPOINT_AFTER_BYTES = 4000 * 4096;

const DISK_FULL: Failure = {
  code: "STORAGE_FULL",
  message: "The broker's disk is full, so nothing was stored. Free some space, then try again.",
};

const CACHE_KIB = 8 * 1024;
const MEASURE_INTERVAL_MS = 1000;
/** After each step of shrinking, commits have the writer to themselves for this many times as long. */
const REST_PER_STEP = 4;

export interface WriterOptions {
  path: string;
  /** Commands that need room are refused while less than this is free. */
  reserveBytes: number;
  /** Set if Litestream replicates the file: its path before links are resolved, which is how Litestream knows it. */
  litestreamPath?: string;
}

/** The one connection that writes. */
export class Writer {
  readonly #db: Database.Database;
  readonly #sql: Statements;
  readonly #tx: Tx;
  readonly #disk: Disk;
  readonly #answerIndex: AnswerIndex;
  readonly #sequences = new Sequences();
  readonly #shrinker: Shrinker;
  readonly #litestream: LitestreamCheckpoints | undefined;
  readonly #fileId: string | null;
  #measureAt = 0;
  #stepAt = 0;

  constructor({ path, reserveBytes, litestreamPath }: WriterOptions) {
    this.#db = new Database(path, { fileMustExist: true, timeout: BUSY_TIMEOUT_MS });
    // better-sqlite3 defaults to NORMAL in WAL mode, which loses answered commits to a power cut.
    this.#db.pragma("synchronous = FULL");
    // On macOS a plain fsync stops at the drive's cache. Elsewhere this does nothing.
    this.#db.pragma("fullfsync = ON");
    // Large messages fill any cache with pages that are not read again.
    this.#db.pragma(`cache_size = -${CACHE_KIB}`);
    const pageBytes = this.#db.pragma("page_size", { simple: true }) as number;
    this.#db.pragma(`wal_autocheckpoint = ${CHECKPOINT_AFTER_BYTES / pageBytes}`);
    this.#db.pragma(`journal_size_limit = ${MAX_WAL_BYTES / 2}`);
    this.#sql = new Statements(this.#db);
    const socket = litestreamPath === undefined ? undefined : new ControlSocket(litestreamPath);
    this.#disk = new Disk(this.#db, this.#sql, path, reserveBytes, socket === undefined);
    this.#shrinker = new Shrinker(this.#db, this.#sql);
    this.#litestream = socket && new LitestreamCheckpoints(socket, this.#sql, this.#disk, path);
    this.#fileId = socket !== undefined || hasLitestreamTables(this.#db) ? fileIdOf(path) : null;
    this.#answerIndex = new AnswerIndex(this.#sql);
    this.#tx = {
      jobEvents: [],
      runLongWork: atOnce,
      ...logReads(this.#sql),
      ...logRows(this.#sql, this.#fileId),
      ...producerRows(this.#sql),
      ...retentionRows(this.#sql),
      ...consumerRows(this.#sql),
      ...resumeRows(this.#sql),
      ...revocationRows(this.#sql),
      ...scheduleRows(this.#sql),
      ...typeRows(this.#sql),
      ...unconfirmedRows(this.#sql, this.#answerIndex),
    };
  }

  /** Runs the calls in one synced transaction. If that fails, each gets its own, so that only the culprit fails. */
  commit(calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    return this.#sequences.guard(calls, (allowed) => this.#commit(allowed));
  }

  async #commit(calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    try {
      this.#disk.check();
      if (!this.#disk.hasRoom && calls.some(needsRoom)) {
        return calls.length === 1 ? [{ failure: DISK_FULL }] : await this.#commitEach(calls);
      }
      return await this.#transact(calls).catch((error: unknown) => this.#retryIfFull(calls, error));
    } catch (error) {
      const failure = this.#disk.isFull(error) ? DISK_FULL : toFailure(error);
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

  async #transact(calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    try {
      this.#sql.run("BEGIN IMMEDIATE");
      const outcomes = await runGroup(this.#tx, calls);
      this.#sql.run("COMMIT");
      this.#answerIndex.commit();
      return outcomes;
    } finally {
      this.#answerIndex.rollBack();
      if (this.#db.inTransaction) this.#sql.run("ROLLBACK");
    }
  }

  /**
   * Another program can fill the disk despite our reserve. First reuse the WAL's space. Then release the reserve file,
   * but only for commands without `needsRoom`, such as acks and deletions.
   */
  async #retryIfFull(calls: readonly NamedCall[], failure: unknown): Promise<Outcome<unknown>[]> {
    if (!this.#disk.isFull(failure)) throw failure;
    this.#disk.reuseWal();
    return this.#transact(calls).catch((error: unknown) => {
      if (!this.#disk.isFull(error) || calls.some(needsRoom)) throw error;
      this.#disk.releaseReserve();
      return this.#transact(calls);
    });
  }

  /** Call it after each commit, and when the milliseconds that it resolves to have passed without one. */
  async upkeep(now: number): Promise<number> {
    try {
      if (now >= this.#measureAt) {
        this.#measureAt = now + MEASURE_INTERVAL_MS;
        this.#shrinker.measure(now);
        this.#disk.trimFile();
      }
      if (this.#shrinker.hasWork && now >= this.#stepAt) {
        // Each page that is moved goes through the WAL, so going on could fill the disk.
        this.#stepAt = this.#disk.isWalHeldUp() ? this.#measureAt : now + (1 + REST_PER_STEP) * this.#shrinker.step();
      }
      if (this.#litestream?.isDue) await this.#litestream.run();
    } catch (error) {
      ignoreDatabaseError(error);
    }
    return (this.#shrinker.hasWork ? this.#stepAt : this.#measureAt) - now;
  }

  /** As the last connection to close, it checkpoints the WAL and removes it. */
  async close(): Promise<void> {
    this.#disk.close();
    try {
      // The file may now be moved, without being taken for a restored copy.
      if (this.#fileId !== null) this.#sql.run("UPDATE log SET open_file = NULL");
    } catch (error) {
      ignoreDatabaseError(error);
    }
    if (this.#litestream !== undefined) await this.#litestream.close();
    this.#db.close();
  }
}

/** For work that the log can do without. A full, locked or damaged database is reported by the calls that it fails. */
function ignoreDatabaseError(error: unknown): void {
  if (!(error instanceof Database.SqliteError)) throw error;
}

function needsRoom({ name }: NamedCall): boolean {
  return commandNamed(name).needsRoom === true;
}

function toFailure(error: unknown): Failure {
  const code = error instanceof Database.SqliteError ? error.code : "";
  if (code.startsWith("SQLITE_BUSY")) {
    return { code: "UNAVAILABLE", message: "Another program holds the database's write lock. Try again shortly." };
  }
  return { code: "INTERNAL", message: error instanceof Error ? (error.stack ?? error.message) : String(error) };
}
