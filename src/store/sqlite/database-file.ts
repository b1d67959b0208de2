import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  lstatSync,
  openSync,
  readlinkSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import Database from "better-sqlite3";
import { BrokerError, messageOf, quote } from "../../model/errors.js";
import { checkDriver } from "./driver.js";
import { type FileLock, isLockedHere, lockDatabase } from "./file-lock.js";
import { socketPathOf } from "./litestream/control-socket.js";
import { FORMAT_VERSION, formatVersionOf, migrate } from "./migrations.js";

/** "TWTR", in the header of each of our files. */
const APPLICATION_ID = 0x54575452;
const SQLITE_MAGIC = "SQLite format 3\0";
const HEADER = { bytes: 100, userVersionAt: 60, applicationIdAt: 68 };

export interface DatabaseFile {
  /** With links resolved, so that two names for one file share a lock. */
  path: string;
  lock: FileLock;
}

export class ForeignFile extends Error {}

/** Locks the file, creating or upgrading it if need be. A file that is refused is left as it was. */
export function openDatabaseFile(givenPath: string): DatabaseFile {
  checkDriver();
  let lock: FileLock | undefined;
  try {
    const path = writablePath(givenPath);
    // Check the header before locking too: if the database is another program's, so may be the file named like our
    // lock.
    if (!isLockedHere(path)) readHeader(path);
    lock = lockDatabase(path);
    if (lock === undefined) throw new Error("another broker is using it. Stop that one, or choose another --db");
    checkFormat(path);
    prepare(path);
    return { path, lock };
  } catch (cause) {
    lock?.release();
    throw new BrokerError("UNAVAILABLE", `Cannot open the database ${quote(givenPath)}: ${explain(cause)}.`, { cause });
  }
}

function explain(error: unknown): string {
  const code = String((error as { code?: unknown }).code);
  if (code === "ENOENT" || code === "ENOTDIR") return "its folder does not exist. Create it, or choose another --db";
  if (/^(EACCES|EPERM|EROFS|SQLITE_READONLY|SQLITE_CANTOPEN)/.test(code)) {
    return "it or its folder is not writable. Change the permissions, or choose another --db";
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return "it is damaged. Restore it from a backup";
  return messageOf(error);
}

export function writablePath(givenPath: string): string {
  if (givenPath === ":memory:") throw new Error("the log is always kept on disk. Give --db the name of a file");
  const absolute = resolve(givenPath);
  const stats = statSync(absolute, { throwIfNoEntry: false });
  if (stats === undefined) {
    const folder = realpathSync(dirname(absolute));
    // SQLite creates the target of a link that leads nowhere yet, so the lock belongs beside that.
    const isLink = lstatSync(absolute, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? writablePath(resolve(folder, readlinkSync(absolute))) : join(folder, basename(absolute));
  }
  if (!stats.isFile()) throw new Error("it is not a file. Give --db the name of a file");
  accessSync(absolute, constants.R_OK | constants.W_OK);
  return realpathSync(absolute);
}

/** Reads the header directly, since opening another program's database in SQLite could create files or roll it back. */
function readHeader(path: string): Buffer | undefined {
  if (!existsSync(path)) return undefined;
  const header = Buffer.alloc(HEADER.bytes);
  const descriptor = openSync(path, "r");
  const length = readSync(descriptor, header);
  closeSync(descriptor);
  if (length === 0) return undefined;
  const isSqlite = header.toString("latin1").startsWith(SQLITE_MAGIC);
  if (!isSqlite || header.readUInt32BE(HEADER.applicationIdAt) !== APPLICATION_ID) {
    throw new ForeignFile("it is not a Tailwater database. Choose another --db");
  }
  return header;
}

export function checkFormat(path: string): void {
  const header = readHeader(path);
  if (header === undefined) return;
  const version = existsSync(`${path}-wal`) ? versionThroughWal(path) : header.readUInt32BE(HEADER.userVersionAt);
  if (version > FORMAT_VERSION) {
    throw new Error(`it has format ${version}, and this version knows up to ${FORMAT_VERSION}. Upgrade Tailwater`);
  }
}

/** After a crash the newest header may be in the WAL. A read-only connection reads it without a checkpoint. */
function versionThroughWal(path: string): number {
  const index = `${path}-shm`;
  const hadIndex = existsSync(index);
  const version = withConnection(path, { readonly: true }, formatVersionOf);
  if (version > FORMAT_VERSION && !hadIndex) rmSync(index, { force: true });
  return version;
}

/**
 * For a new file. Beside the default of 4 KiB, it saves a third of the cost of storing a 10 KB payload, and adds little
 * to a small commit.
 */
const PAGE_BYTES = 8192;

function writeHeader(db: Database.Database): void {
  db.pragma(`page_size = ${PAGE_BYTES}`);
  // Before WAL mode, so that they are in the file's own header from the first commit. `Shrinker` needs the first.
  db.exec(`BEGIN; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA application_id = ${APPLICATION_ID}; COMMIT`);
}

function prepare(path: string): void {
  if (!existsSync(path) && existsSync(socketPathOf(path))) {
    // Litestream is waiting for the file, and would give an empty one a header of its own.
    withConnection(`${path}-new`, {}, writeHeader);
    renameSync(`${path}-new`, path);
  }
  withConnection(path, {}, (db) => {
    db.pragma("synchronous = FULL");
    if (db.pragma("page_count", { simple: true }) === 0) writeHeader(db);
    if (db.pragma("journal_mode = WAL", { simple: true }) !== "wal") {
      throw new Error("its file system cannot hold a write-ahead log. Put it on a local disk");
    }
    migrate(db);
    // Start-up needs these rows. If they are damaged, fail here with a clear error and not on the writer thread.
    db.exec("SELECT * FROM log; SELECT * FROM runs");
  });
}

export function withConnection<Result>(
  path: string,
  options: Database.Options,
  use: (db: Database.Database) => Result,
): Result {
  const db = new Database(path, options);
  try {
    return use(db);
  } finally {
    db.close();
  }
}
