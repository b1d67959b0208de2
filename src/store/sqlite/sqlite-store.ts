import { existsSync } from "node:fs";
import { Worker } from "node:worker_threads";
import Database from "better-sqlite3";
import { quote, stopping } from "../../model/errors.js";
import type { Outcome } from "../../rules/command.js";
import type { CommandName, InputOf, OutputOf } from "../../rules/commands.js";
import { defer } from "../../runtime/event-loop.js";
import { cacheSize } from "../../runtime/memory-limit.js";
import { answer, type PendingCall } from "../group.js";
import type { Reads, Store } from "../store.js";
import { type DatabaseFile, openDatabaseFile } from "./database-file.js";
import { ControlSocket, socketPathOf } from "./litestream/control-socket.js";
import { ReplicaWatch } from "./litestream/replica-watch.js";
import { hasLitestreamTables } from "./litestream/replicated-file.js";
import { CallPacker, type PackedOutcomes, unpackOutcomes } from "./packing.js";
import { ReadAhead } from "./replay/read-ahead.js";
import { consumerRows } from "./rows/consumer-rows.js";
import { logReads } from "./rows/log-reads.js";
import { retentionRows } from "./rows/retention-rows.js";
import { revocationRows } from "./rows/revocation-rows.js";
import { scheduleRows } from "./rows/schedule-rows.js";
import { sizeReads } from "./rows/size-reads.js";
import { typeRows } from "./rows/type-rows.js";
import { Statements } from "./statements.js";
import { threadArguments } from "./thread.js";
import type { WriterOptions } from "./writer.js";
import type { WriterRequest } from "./writer-thread.js";

const READER_CACHE_KIB = 16_000;
const WRITER_THREAD = new URL("./writer-thread.js", import.meta.url);

/** Sending part of a burst early lets the writer commit it while this thread parses the rest. */
const POST_AFTER = { messages: 32, ms: 1 };

const NO_SOCKET =
  "Litestream has replicated this log, but its socket is not beside the file. To keep a replica, " +
  "start the broker as docs/guides/operations/litestream.md shows.";

/** Reads run on this thread. Commands run on a writer thread, many to a transaction. */
export class SqliteStore implements Store {
  readonly kind = "sqlite";
  readonly reads: Reads;
  onJobEvents: Store["onJobEvents"];
  readonly replica: ReplicaWatch | undefined;
  readonly #file: DatabaseFile;
  readonly #reader: Database.Database;
  readonly #readAhead: ReadAhead;
  readonly #writer: Worker;
  readonly #writerExited: Promise<unknown>;
  /** One for each call that has no outcome yet, in the order of the calls. */
  readonly #pending: PendingCall[] = [];
  #unposted = new CallPacker();
  #firstUnpostedAt = 0;
  #closed: Promise<void> | undefined;

  constructor({ path, reserveBytes }: WriterOptions, report: (notice: string) => void) {
    this.#file = openDatabaseFile(path);
    this.#reader = new Database(this.#file.path, { readonly: true });
    this.#reader.pragma(`cache_size = -${cacheSize(READER_CACHE_KIB)}`);
    this.#readAhead = new ReadAhead(this.#reader);
    const sql = new Statements(this.#reader);
    this.reads = {
      ...logReads(sql),
      messageColumns: this.#readAhead.read,
      ...retentionRows(sql),
      ...consumerRows(sql, { seesOnlyCommits: true }),
      ...revocationRows(sql),
      ...scheduleRows(sql),
      ...typeRows(sql),
      ...sizeReads(sql, this.#file.path),
    };
    const workerData: WriterOptions = { path: this.#file.path, reserveBytes };
    if (existsSync(socketPathOf(path))) {
      workerData.litestreamPath = path;
      this.replica = new ReplicaWatch(new ControlSocket(path), report);
    } else if (hasLitestreamTables(this.#reader)) {
      report(NO_SOCKET);
    }
    this.#writer = new Worker(...threadArguments(WRITER_THREAD, workerData));
    this.#writer.on("message", (outcomes: PackedOutcomes) => this.#answer(unpackOutcomes(outcomes)));
    // Its "error" is left unhandled on purpose. A broker that cannot write should end, and be started again.
    this.#writerExited = new Promise((resolve) => this.#writer.once("exit", resolve));
  }

  get location(): string {
    return quote(this.#file.path);
  }

  get isAvailable(): boolean {
    return this.#closed === undefined;
  }

  /** The only outage of a file is another program's lock, and the writer has waited for that already. */
  recovery(): Promise<void> {
    return this.isAvailable ? Promise.resolve() : new Promise(() => undefined);
  }

  run<Name extends CommandName>(
    name: Name,
    input: InputOf<Name>,
    now: number,
    sequence?: string,
  ): Promise<OutputOf<Name>> {
    if (!this.isAvailable) return Promise.reject(stopping());
    return new Promise((resolve, reject) => {
      this.#pending.push({ resolve, reject, onJobEvents: this.onJobEvents });
      if (this.#unposted.packed.length === 0) {
        this.#firstUnpostedAt = performance.now();
        defer(() => this.#post());
      }
      this.#unposted.add({ name, input, now, sequence });
      if (
        this.#unposted.messageCount >= POST_AFTER.messages ||
        performance.now() - this.#firstUnpostedAt > POST_AFTER.ms
      ) {
        this.#post();
      }
    });
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #close(): Promise<void> {
    this.#post();
    this.replica?.close();
    this.#reader.close();
    // The writer must be the last to close the file, since only that removes the -wal file.
    await this.#readAhead.stop();
    this.#writer.postMessage("close" satisfies WriterRequest);
    await this.#writerExited;
    this.#file.lock.release();
  }

  #post(): void {
    if (this.#unposted.packed.length === 0) return;
    this.#writer.postMessage(this.#unposted.packed satisfies WriterRequest);
    this.#unposted = new CallPacker();
  }

  #answer(outcomes: Outcome<unknown>[]): void {
    const answered = this.#pending.splice(0, outcomes.length);
    for (const [index, pending] of answered.entries()) answer(pending, outcomes[index] as Outcome<unknown>);
  }
}
