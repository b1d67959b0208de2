import { badInput } from "../model/errors.js";
import { checkFilePath } from "./file-path.js";
import { isPostgresUrl, looksLikeAddress } from "./postgres/connection/target.js";
import type { Store, StoreOptions } from "./store.js";

/** Loads only the driver that is needed. `report` is told when an outage begins and ends. */
export async function openStore(options: StoreOptions, report: (notice: unknown) => void): Promise<Store> {
  const { db } = options;
  if (isPostgresUrl(db)) {
    const { PostgresStore } = await import("./postgres/postgres-store.js");
    return PostgresStore.open(options, report);
  }
  checkFilePath(db, "--db");
  // The error leaves the value out, since it may contain a password.
  if (looksLikeAddress(db)) {
    throw badInput("--db takes the path of a file, or a URL that begins with postgres://.");
  }
  const { SqliteStore } = await import("./sqlite/sqlite-store.js");
  return new SqliteStore({ path: db, reserveBytes: options.diskReserveBytes }, report);
}
