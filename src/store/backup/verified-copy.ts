// Shared by backup and restore: writing a copy, verifying it, and only then giving it its final name.
import { randomBytes } from "node:crypto";
import {
  closeSync,
  fchmodSync,
  fsyncSync,
  linkSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import type { Database } from "better-sqlite3";
import { BrokerError, messageOf, quote } from "../../model/errors.js";
import { checkFormat, ForeignFile, withConnection } from "../sqlite/database-file.js";
import { formatVersionOf } from "../sqlite/migrations.js";

/** What a copy holds. */
export interface Contents {
  bytes: number;
  format: number;
  head: string;
  messages: number;
}

export interface CopyWatcher {
  /** Called with the temporary file's path before it is created, so that an interrupted run can delete it. */
  onPartial?(path: string): void;
}

/** A database's own file, and those that stand beside it while it is in use. */
export const FILE_SUFFIXES = ["", "-wal", "-shm", "-journal", "-lock"];
/** As a backup's name, it stands for stdout or stdin. */
export const PIPE = "-";
const COPY_CHUNK_BYTES = 1024 * 1024;

/** Throws, and changes nothing, unless `path` is a database of ours in a format that we know. */
export function checkSource(path: string): void {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats === undefined) throw new Error("there is no such file");
  if (!stats.isFile() || stats.size === 0) throw new ForeignFile();
  checkFormat(path);
}

/** Copies a database as of one commit. Its broker, if it has one, goes on writing meanwhile. */
export function copyDatabase(source: string, copy: string): void {
  // A running broker may be halfway through adding a page.
  const settledBytes = pathExists(`${source}-wal`) ? 0 : statSync(source).size;
  // Not read-only, since such a connection leaves -wal and -shm files beside a stopped broker's database.
  withConnection(source, { fileMustExist: true }, (db) => {
    checkWholePages(db, settledBytes);
    // This changes only the copy, which can then shrink although the database, made by an older version, cannot.
    if (db.pragma("auto_vacuum", { simple: true }) === 0) db.pragma("auto_vacuum = INCREMENTAL");
    db.prepare("VACUUM INTO ?").run(copy);
  });
}

/**
 * Calls `fill` to write a temporary file beside `target`, verifies and syncs it, and calls `install` to give it its
 * final name. A failure leaves no partial file.
 */
export function writeCopy(
  target: string,
  mode: number,
  steps: CopyWatcher & { fill(copy: string): void; install(copy: string, contents: Contents): void },
): Contents {
  const copy = `${target}.${randomBytes(4).toString("hex")}.partial`;
  steps.onPartial?.(copy);
  writeFileSync(copy, "", { flag: "wx", mode: 0o600 });
  try {
    steps.fill(copy);
    const contents = verify(copy);
    withFile(copy, "r+", (descriptor) => {
      fchmodSync(descriptor, mode & 0o777);
      fsyncSync(descriptor);
    });
    steps.install(copy, contents);
    return contents;
  } finally {
    removeCopy(copy);
  }
}

export function removeCopy(copy: string): void {
  for (const suffix of FILE_SUFFIXES) rmSync(copy + suffix, { force: true });
}

function verify(path: string): Contents {
  return withConnection(path, {}, (db) => {
    checkWholePages(db, statSync(path).size);
    const value = <Value>(query: string): Value => db.prepare(query).pluck().get() as Value;
    const finding = value<string>("PRAGMA integrity_check(1)");
    if (finding !== "ok") throw new Error(`it is damaged (${quote(finding.split("\n").at(-1) as string)})`);
    return {
      bytes: statSync(path).size,
      format: formatVersionOf(db),
      head: String(value<number>("SELECT head FROM log")),
      messages: value<number>("SELECT count(*) FROM messages"),
    };
  });
}

/** SQLite notices a missing page, but fills the rest of one that is cut short with zeros. */
function checkWholePages(db: Database, fileBytes: number): void {
  const pageBytes = db.pragma("page_size", { simple: true }) as number;
  if (fileBytes % pageBytes !== 0) throw new Error("it is damaged (it is cut short)");
}

/** Unlike `existsSync`, true for a dangling symbolic link. */
export function pathExists(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { bigint: true, throwIfNoEntry: false }));
  return a === b || (first !== undefined && first.ino === second?.ino && first.dev === second.dev);
}

/** Gives a file a new name, and fails if that exists. The old name stays if the file system has hard links. */
export function linkNoReplace(path: string, name: string): void {
  try {
    linkSync(path, name);
  } catch (cause) {
    if (pathExists(name)) throw new Error(`${quote(name)} has appeared meanwhile`, { cause });
    renameSync(path, name);
  }
}

/** Makes the names in a folder durable. */
export function syncFolder(path: string): void {
  if (process.platform !== "win32") withFile(path, "r", fsyncSync);
}

export function withFile(path: string, flags: string, use: (descriptor: number) => void): void {
  const descriptor = openSync(path, flags);
  try {
    use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Between two descriptors, either of which may be a pipe. */
export function copyBytes(from: number, to: number): void {
  const chunk = Buffer.alloc(COPY_CHUNK_BYTES);
  for (let length = readSync(from, chunk); length > 0; length = readSync(from, chunk)) {
    writeFileSync(to, chunk.subarray(0, length));
  }
}

/** Runs `work`, and turns its failure into one line that begins with `opening`. */
export function withErrorPrefix<Result>(opening: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new BrokerError("UNAVAILABLE", `${opening}: ${explain(cause)}.`, { cause });
  }
}

function explain(error: unknown): string {
  const code = String((error as { code?: unknown }).code);
  if (error instanceof ForeignFile) return "it is not a Tailwater database";
  if (code === "ENOENT" || code === "ENOTDIR") return "that folder does not exist. Create it first";
  if (code === "EPIPE" || code === "ECONNRESET") return "the pipe was closed before the end of the backup";
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)/.test(code)) return "the disk has no room for the copy. Free some space";
  if (/^(EACCES|EPERM|EROFS|SQLITE_READONLY|SQLITE_CANTOPEN)/.test(code)) {
    return "permission was denied. Run this as a user who may write to both files and their folders";
  }
  if (/^SQLITE_(CORRUPT|NOTADB)/.test(code)) return "it is damaged";
  return messageOf(error);
}
