// `litestream restore` makes a file that looks like a killed broker's. To tell them apart, a broker notes in a
// replicated log which file it is writing, until it stops. A log that names another file is then a restored copy.
import { statSync } from "node:fs";
import type { Database } from "better-sqlite3";

/** Litestream adds these to a database that it replicates. */
export const LITESTREAM_TABLES = ["_litestream_seq", "_litestream_lock"];

export function hasLitestreamTables(db: Database): boolean {
  return db.prepare("SELECT 1 FROM sqlite_schema WHERE name = ?").get(LITESTREAM_TABLES[0]) !== undefined;
}

/** A file's inode and time of birth. The inode alone is a last resort, since a new disk soon repeats its number. */
export function fileIdOf(path: string): string {
  const { birthtimeNs, ctimeNs, ino } = statSync(path, { bigint: true });
  // Where the system keeps no time of birth, Node gives 0 or the time of the last change.
  return birthtimeNs === 0n || birthtimeNs === ctimeNs ? `${ino}` : `${ino}:${birthtimeNs}`;
}

/** The time of birth decides if both have one, since some file systems number their inodes anew at each mount. */
export function isSameFileId(a: string, b: string): boolean {
  const [[inodeA, birthA], [inodeB, birthB]] = [a.split(":"), b.split(":")];
  return birthA !== undefined && birthB !== undefined ? birthA === birthB : inodeA === inodeB;
}
