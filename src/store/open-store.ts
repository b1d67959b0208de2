import { badInput } from "../model/errors.js";
import { isPostgresUrl, looksLikeAddress } from "./postgres/connection/target.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  /** The path of a SQLite file, or a `postgres://` URL. */
  db: string;
  dbSchema: string;
  dbConnections: number;
  dbTimeout: number;
  pollInterval: number;
  diskReserveBytes: number;
}

/** Each driver is loaded only if it is used. `report` hears when the database goes away and when it is back. */
export async function openStore(options: StoreOptions, report: (notice: unknown) => void): Promise<Store> {
  const { db } = options;
  if (isPostgresUrl(db)) {
    const { PostgresStore } = await import("./postgres/postgres-store.js");
    return PostgresStore.open(options, report);
  }
  // It is not repeated, since it may hold a password.
  if (looksLikeAddress(db)) {
    throw badInput("--db takes the path of a file, or a URL that begins with postgres://.");
  }
  const { SqliteStore } = await import("./sqlite/sqlite-store.js");
  return new SqliteStore({ path: db, reserveBytes: options.diskReserveBytes });
}
