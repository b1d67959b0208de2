import { chmodSync, chownSync, existsSync, linkSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { quote } from "../../model/errors.js";
import { withConnection, writablePath } from "../sqlite/database-file.js";
import { checkDriver } from "../sqlite/driver.js";
import { type FileLock, lockDatabase } from "../sqlite/file-lock.js";
import { liveHeadOf, setCopyMark } from "./copy-mark.js";
import { keepRevocations } from "./keep-revocations.js";
import {
  type Contents,
  type CopyWatcher,
  checkSource,
  copyBytes,
  copyDatabase,
  FILE_SUFFIXES,
  isSameFile,
  linkNoReplace,
  PIPE,
  pathExists,
  removeCopy,
  syncFolder,
  withErrorPrefix,
  withFile,
  writeCopy,
} from "./verified-copy.js";

export interface RestoreRequest extends CopyWatcher {
  file: string;
  db: string;
  /** Whether a database that is there may be set aside. */
  force: boolean;
  /** Whether `file` is given up, so that the disk needs no room for a copy. */
  move?: boolean;
  now: number;
}

export interface Restored extends Contents {
  /** Where the database that was there is now. */
  keptAs: string | null;
}

/** The files that contain a database's data, as opposed to its WAL index and its lock. */
const DATA_SUFFIXES = ["-wal", "-journal", ""];
const STDIN = 0;

/** Puts a checked copy of `file` in the place of `db`. It deletes no database, and keeps brokers out meanwhile. */
export function restore({ file, db, force, move = false, now, onPartial }: RestoreRequest): Restored {
  checkDriver();
  return withErrorPrefix(`Cannot restore ${file === PIPE ? "stdin" : quote(file)} to ${quote(db)}`, () => {
    const source = file !== PIPE && pathExists(file) ? realpathSync(file) : file;
    if (source !== PIPE) checkSource(source);
    const target = writablePath(db);
    if (FILE_SUFFIXES.some((suffix) => isSameFile(source, target + suffix))) throw new Error("they are the same file");
    const lock = lockDatabase(target);
    if (lock === undefined) throw new Error("a broker is using that database. Stop it first");
    let sourceLock: FileLock | undefined;
    try {
      if (move && source !== PIPE) {
        sourceLock = lockDatabase(source);
        if (sourceLock === undefined) throw new Error("a broker is using the file to move. Stop it first");
      }
      const isOccupied = DATA_SUFFIXES.some((suffix) => pathExists(target + suffix));
      if (isOccupied && !force) {
        throw new Error("a database is there. Add --force to replace it, which keeps the old one under another name");
      }
      const keptAs = isOccupied ? `${target}.replaced-${new Date(now).toISOString().replace(/[-:.]/g, "")}` : null;
      const contents = replace(target, source, keptAs, { move, onPartial });
      if (sourceLock !== undefined) removeCopy(source);
      return { ...contents, keptAs };
    } finally {
      sourceLock?.release();
      lock.release();
    }
  });
}

function replace(
  target: string,
  source: string,
  keptAs: string | null,
  { move, onPartial }: CopyWatcher & { move: boolean },
): Contents {
  const old = statSync(target, { throwIfNoEntry: false });
  const mode = old?.mode ?? (source === PIPE ? 0 : statSync(source).mode);
  // A backup may have been made read-only for safety, and a database must not be.
  return writeCopy(target, mode | 0o600, {
    onPartial,
    fill: (copy) => fillCopy(copy, source, move),
    install(copy, { head }) {
      // Nothing is lost if the database that it replaces got no further.
      setCopyMark(copy, liveHeadOf(target) !== head);
      keepRevocations(target, copy);
      // Otherwise a restore under sudo would leave a file that the broker's own user cannot write.
      const { uid, gid } = old ?? statSync(dirname(target));
      if (process.getuid?.() === 0) chownSync(copy, uid, gid);
      if (keptAs !== null) setAside(target, keptAs);
      renameSync(copy, target);
      syncFolder(dirname(target));
    },
  });
}

function fillCopy(copy: string, source: string, move: boolean): void {
  // Unlike `copyFile`, this leaves the copy's permissions as they are.
  const readFrom = (from: number): void => withFile(copy, "w", (to) => copyBytes(from, to));
  if (source === PIPE) {
    readFrom(STDIN);
    checkSource(copy);
  } else if (existsSync(`${source}-wal`)) {
    // The files of a killed broker have their latest commits in the write-ahead log.
    copyDatabase(source, copy);
  } else if (move && statSync(source).nlink === 1 && statSync(source).dev === statSync(copy).dev) {
    // Under a second name, the backup outlasts a failure.
    rmSync(copy);
    linkSync(source, copy);
    chmodSync(copy, 0o600);
  } else {
    withFile(source, "r", readFrom);
  }
}

/**
 * Links the old database under a second name, so that after a crash `target` is the old or the new one, never missing.
 */
function setAside(target: string, keptAs: string): void {
  if (existsSync(target) && existsSync(`${target}-wal`)) checkpoint(target);
  for (const suffix of DATA_SUFFIXES) {
    if (!pathExists(target + suffix)) continue;
    linkNoReplace(target + suffix, keptAs + suffix);
    if (suffix !== "") rmSync(target + suffix, { force: true });
  }
  rmSync(`${target}-shm`, { force: true });
  syncFolder(dirname(target));
}

function checkpoint(path: string): void {
  try {
    checkSource(path);
    withConnection(path, { fileMustExist: true }, (db) => db.pragma("wal_checkpoint(TRUNCATE)"));
  } catch {
    // The old database may well be damaged. Its write-ahead log is then set aside with it.
  }
}
