import { closeSync, openSync, rmSync, statSync } from "node:fs";
import Database from "better-sqlite3";

export interface FileLock {
  release(): void;
}

const lockedHere = new Set<string>();

/** If true, open the database only through SQLite: closing any other descriptor drops this process's locks on it. */
export function isLockedHere(databasePath: string): boolean {
  return lockedHere.has(databasePath);
}

/**
 * Locks a database for this broker, or returns undefined if another has it.
 *
 * It uses SQLite's exclusive lock on an empty file beside the database. The system drops that when the process dies, so
 * a kill leaves no stale lock, and other programs can still read the database itself.
 */
export function lockDatabase(databasePath: string): FileLock | undefined {
  const path = `${databasePath}-lock`;
  const inode = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  for (;;) {
    // Only a missing file is opened here: closing any descriptor of a file drops this process's locks on it.
    if (inode() === undefined) closeSync(openSync(path, "a"));
    const inodeBefore = inode();
    const holder = new Database(path, { timeout: 0 });
    try {
      holder.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
    } catch (error) {
      holder.close();
      if (error instanceof Database.SqliteError && error.code === "SQLITE_BUSY") return undefined;
      throw error;
    }
    if (inodeBefore !== undefined && inode() === inodeBefore) {
      lockedHere.add(databasePath);
      return {
        release() {
          lockedHere.delete(databasePath);
          rmSync(path, { force: true });
          holder.close();
        },
      };
    }
    // A broker that was stopping removed the file in between, so this lock would exclude nobody.
    holder.close();
  }
}
