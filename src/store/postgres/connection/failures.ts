import pg from "pg";
import { BrokerError } from "../../../model/errors.js";
import { FORMAT_VERSION } from "../migrations.js";

/** What a failed transaction means for its caller. */
export type FailureKind =
  /** The connection broke or went silent, or the server is going away or is read-only. */
  | "connection"
  | "lock timeout"
  | "deadlock"
  | "disk full"
  /** The schema is no longer in the format that this node knows. */
  | "format"
  /** Anything else, which is a fault in the statement or its data. */
  | "fault";

/** pg gives no class to the errors of a connection, so they are marked as they come out of it. */
export class ConnectionLost extends Error {
  constructor(cause: unknown) {
    super("The connection to Postgres was lost.", { cause });
  }
}

/** The error as pg gave it. */
export function driverError(error: unknown): unknown {
  return error instanceof ConnectionLost ? error.cause : error;
}

export function failureKindOf(error: unknown): FailureKind {
  if (error instanceof ConnectionLost) return "connection";
  if (!(error instanceof pg.DatabaseError)) return "fault";
  const { code = "", severity } = error;
  // Whatever the cause, the server may have written the commit before it gave up.
  if (severity === "FATAL" || severity === "PANIC") return "connection";
  if (code === "55P03") return "lock timeout";
  if (code === "40P01" || code === "40001") return "deadlock";
  if (code === "53100") return "disk full";
  if (code === "TW001") return "format";
  // Connection, resource and I/O errors, shutdowns and cancels, an idle transaction timed out, a read-only standby.
  return /^(08|53|57|58|25P03|25006)/.test(code) ? "connection" : "fault";
}

export function unavailable(): BrokerError {
  return new BrokerError("UNAVAILABLE", "The database cannot be reached, so nothing was changed. Try again shortly.");
}

export function formatChanged(error: unknown): BrokerError {
  return new BrokerError(
    "UNAVAILABLE",
    `The database now has format ${(error as pg.DatabaseError).detail}, and this broker has ${FORMAT_VERSION}, ` +
      "so it has stopped serving. Replace it with the version of Tailwater that the other nodes run.",
  );
}

export function outcomeUnknown(): BrokerError {
  return new BrokerError(
    "UNAVAILABLE",
    "The database was lost during the commit, so this may or may not have taken effect. " +
      "Try again shortly, and give a publish an idempotencyKey so that it is stored once.",
    { details: { outcome: "unknown" } },
  );
}

/** For a failure that is known to have changed nothing. A fault is given back as it is. */
export function toBrokerError(error: unknown): unknown {
  switch (failureKindOf(error)) {
    case "connection":
      return unavailable();
    case "lock timeout":
    case "deadlock":
      return new BrokerError("UNAVAILABLE", "Another broker held the database up, so nothing was changed. Try again.");
    case "format":
      return formatChanged(error);
    case "disk full":
      return new BrokerError("STORAGE_FULL", "The database's disk is full, so nothing was stored. Free some space.");
    default:
      return error;
  }
}
