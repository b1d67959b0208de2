import { BrokerError } from "../model/errors.js";
import { SqliteStore } from "./sqlite/sqlite-store.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  /** The path of a SQLite file. */
  db: string;
  diskReserveBytes: number;
}

export async function openStore({ db, diskReserveBytes }: StoreOptions): Promise<Store> {
  // The URL is not repeated, since it may hold a password.
  if (/^[a-z][a-z0-9+]+:\/\//i.test(db))
    throw new BrokerError("BAD_USER_INPUT", "--db takes the path of a file, not a URL.");
  return new SqliteStore({ path: db, reserveBytes: diskReserveBytes });
}
