import { realpathSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { quote } from "../../model/errors.js";
import { checkDriver } from "../sqlite/driver.js";
import { setCopyMark } from "./copy-mark.js";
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
  syncFolder,
  withErrorPrefix,
  withFile,
  writeCopy,
} from "./verified-copy.js";

const STDOUT = 1;

export interface BackupRequest extends CopyWatcher {
  db: string;
  file: string;
  /** Whether `file` may be replaced. */
  force: boolean;
}

/** Writes all that `db` had committed at one moment to `file`, which appears only once it is checked and on disk. */
export function backUp({ db, file, force, onPartial }: BackupRequest): Contents {
  checkDriver();
  return withErrorPrefix(`Cannot back up ${quote(db)} to ${file === PIPE ? "stdout" : quote(file)}`, () => {
    checkSource(pathExists(db) ? realpathSync(db) : db);
    const source = realpathSync(db);
    if (file === PIPE) return backUpToStdout(source, { onPartial });
    const target = join(realpathSync(dirname(resolve(file))), basename(resolve(file)));
    checkTarget(source, target, force);
    return writeCopy(target, statSync(source).mode, {
      onPartial,
      fill: (copy) => copyDatabase(source, copy),
      install(copy) {
        setCopyMark(copy, true);
        if (force) renameSync(copy, target);
        else linkNoReplace(copy, target);
        syncFolder(dirname(target));
      },
    });
  });
}

/** Only a whole file can be checked, so one is made first, in the one folder that is sure to be writable. */
function backUpToStdout(source: string, watcher: CopyWatcher): Contents {
  return writeCopy(source, 0o600, {
    ...watcher,
    fill: (copy) => copyDatabase(source, copy),
    install(copy) {
      setCopyMark(copy, true);
      withFile(copy, "r", (descriptor) => copyBytes(descriptor, STDOUT));
    },
  });
}

function checkTarget(source: string, target: string, force: boolean): void {
  if (FILE_SUFFIXES.some((suffix) => isSameFile(source + suffix, target))) {
    throw new Error("that is one of the database's own files. Choose another name");
  }
  if (statSync(target, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error("that is not a file. Give the name of the file to write");
  }
  // SQLite would mistake another database's write-ahead log for the backup's.
  if (FILE_SUFFIXES.slice(1).some((suffix) => pathExists(target + suffix))) {
    throw new Error("a database of that name is in use, or was not closed. Choose another name");
  }
  if (!force && pathExists(target))
    throw new Error("that file exists. Choose another name, or add --force to replace it");
}
