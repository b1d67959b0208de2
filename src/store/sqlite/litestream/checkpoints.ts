import { truncateSync } from "node:fs";
import Database from "better-sqlite3";
import { type Disk, MAX_WAL_BYTES, sizeOf } from "../disk.js";
import type { Statements } from "../statements.js";
import type { Activity, ControlSocket } from "./control-socket.js";

/** Litestream's `min-checkpoint-page-count`, below which it would not checkpoint when asked. */
const CHECKPOINT_AFTER_PAGES = 2000;
/** How long writes wait for each of Litestream's answers. After that they go on, and the WAL grows. */
const ANSWER_TIMEOUT_MS = 2000;
/** A try is lost if it meets one of the checkpoints that Litestream starts by itself. */
const CHECKPOINT_TRIES = 3;

type SyncOutcome = "done" | "failed" | "late";

/**
 * Lets Litestream checkpoint only while the writer waits.
 *
 * Litestream keeps a read transaction open, so only it can checkpoint, and it does so without stopping writers. Under
 * load it never reaches the end of the WAL, which therefore never starts over. And when it does, version 0.5.10 can skip
 * a commit between its last copy and the checkpoint, which damages the replica. So this keeps a read transaction
 * open too, and ends it only once Litestream has copied every commit.
 *
 * That version also lets the WAL start over while a snapshot is reading it, which puts wrong pages into the snapshot.
 * So the transaction stays open for as long as one is being made.
 */
export class LitestreamCheckpoints {
  readonly #reader: Database.Database;
  #dueAtPages = CHECKPOINT_AFTER_PAGES;
  #dataVersion: number | undefined;
  #unanswered: Promise<SyncOutcome> | undefined;

  constructor(
    private readonly socket: ControlSocket,
    private readonly sql: Statements,
    private readonly disk: Disk,
    private readonly path: string,
  ) {
    this.#reader = new Database(path, { readonly: true });
    this.#beginRead();
    this.#dataVersion = sql.value("PRAGMA data_version");
  }

  get isDue(): boolean {
    // Litestream writes a row after each checkpoint that it tries, and tries again until one succeeds.
    return this.#walPages() >= this.#dueAtPages || this.sql.value("PRAGMA data_version") !== this.#dataVersion;
  }

  /** Nothing may be written until this resolves. */
  async run(): Promise<void> {
    const copy = await this.#sync();
    try {
      if (copy === "done") {
        this.#trimWal();
        await this.#checkpointUnlessSnapshot();
      } else if (copy === "failed") {
        this.#reader.exec("COMMIT");
        // If Litestream has let go of the file, the emptied WAL makes it copy the whole database when it is back.
        this.disk.checkpoint("TRUNCATE");
      }
    } finally {
      if (!this.#reader.inTransaction) this.#beginRead();
    }
    // Also after a late answer, or every commit would wait for a Litestream that is slow.
    this.#dataVersion = this.sql.value("PRAGMA data_version");
    const pages = this.#walPages();
    this.#dueAtPages = pages < CHECKPOINT_AFTER_PAGES ? CHECKPOINT_AFTER_PAGES : pages + CHECKPOINT_AFTER_PAGES;
  }

  async close(): Promise<void> {
    await this.#sync();
    this.#reader.close();
  }

  async #checkpointUnlessSnapshot(): Promise<void> {
    const activity = await this.#activity();
    if (activity === "snapshot" || activity === "unknown") return;
    for (let tries = 0; tries < CHECKPOINT_TRIES; tries++) {
      if ((await this.#tryCheckpoint()) !== "collided") return;
    }
  }

  /**
   * A snapshot can begin at any time, except during a checkpoint. The WAL starts over with the write that ends one. So the
   * write lock holds Litestream inside its checkpoint, until it has been seen there with no snapshot under way.
   */
  async #tryCheckpoint(): Promise<SyncOutcome | "collided"> {
    let answer: Promise<SyncOutcome>;
    let activity: Activity | "unknown" = "none";
    this.sql.run("BEGIN IMMEDIATE");
    try {
      // A read from the end of the WAL lets a checkpoint finish, and still keeps the WAL from starting over.
      this.#reader.exec("COMMIT");
      this.#beginRead();
      let isAnswered = false;
      answer = this.#sync().finally(() => (isAnswered = true));
      while (activity === "none" && !isAnswered) activity = await this.#activity();
      if (activity === "requested checkpoint") this.#reader.exec("COMMIT");
    } finally {
      this.sql.run("ROLLBACK");
    }
    const outcome = await answer;
    return outcome === "done" && activity === "other checkpoint" ? "collided" : outcome;
  }

  #activity(): Promise<Activity | "unknown"> {
    return this.socket.activity().catch(() => "unknown");
  }

  #beginRead(): void {
    this.#reader.exec("BEGIN; SELECT 1 FROM log");
  }

  #walPages(): number {
    return (this.sql.row("PRAGMA wal_checkpoint(NOOP)") as { log: number }).log;
  }

  /** Cuts off the unused end of a WAL that was once long. SQLite leaves that to Litestream, which does not do it. */
  #trimWal(): void {
    const wal = `${this.path}-wal`;
    const usedBytes = this.#walPages() * (this.sql.value("PRAGMA page_size") as number);
    // Litestream may add a page meanwhile, and each page has a header, so this stays far from the used part.
    if (usedBytes > 0 && usedBytes < MAX_WAL_BYTES / 2 && sizeOf(wal) > MAX_WAL_BYTES) truncateSync(wal, MAX_WAL_BYTES);
  }

  async #sync(): Promise<SyncOutcome> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<SyncOutcome>((resolve) => {
      timer = setTimeout(resolve, ANSWER_TIMEOUT_MS, "late");
    });
    try {
      // An earlier request says nothing of the commits since. Waiting for it keeps requests from piling up.
      if ((await Promise.race([this.#unanswered, late])) === "late") return "late";
      this.#unanswered = this.socket.sync().then(
        () => "done",
        () => "failed",
      );
      return await Promise.race([this.#unanswered, late]);
    } finally {
      clearTimeout(timer);
    }
  }
}
