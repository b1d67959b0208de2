import { accessSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, resolve } from "node:path";

/**
 * SQLite writes temporary files for large sorts and statements. On a read-only root they go beside the database.
 * Elsewhere they stay off its disk, which may be full. Call this before the first database is opened.
 */
export function placeTemporaryFiles(db: string | undefined): void {
  if (db === undefined) return;
  try {
    accessSync(tmpdir(), constants.W_OK);
  } catch {
    process.env.SQLITE_TMPDIR ??= dirname(resolve(db));
  }
}
