import type { BrokerError } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";
import type { Row } from "./source.js";

const LIMITS_ON_ONE_MESSAGE: unknown[] = [
  "maxPayloadBytes",
  "maxPayloadDepth",
  "maxKeyBytes",
  "maxHeaderBytes",
  "maxRequestBytes",
].map(flagName);

/** Whether a single message would be refused again however long one waited. Unknown errors count as temporary. */
export function isPermanent({ code, details }: BrokerError): boolean {
  // The only conflict that a row can meet is a closed topic.
  if (code === "BAD_USER_INPUT" || code === "CONFLICT") return true;
  // A policy's maxBytes names the message's size only if that would not fit into an empty topic.
  return code === "LIMIT_EXCEEDED" && (LIMITS_ON_ONE_MESSAGE.includes(details.limit) || "messageBytes" in details);
}

/** Whether part of a batch that failed with this error might be accepted on its own. */
export function isWorthSplitting({ code }: BrokerError): boolean {
  return code !== "UNAUTHENTICATED" && code !== "STORAGE_FULL" && code !== "UNAVAILABLE";
}

const FIRST_MAX_BYTES = 1024 * 1024;

/** How much to publish at once. A batch is stored whole or not at all, so halving finds the row at fault, if any is. */
export class BatchSize {
  rows: number;
  bytes = FIRST_MAX_BYTES;

  constructor(private maxRows: number) {
    this.rows = maxRows;
  }

  grow(): void {
    this.rows = Math.min(this.rows * 2, this.maxRows);
  }

  shrink(refused: readonly Row[], { details }: BrokerError): void {
    this.rows = Math.ceil(refused.length / 2);
    // The broker does not announce these limits, and they would be met again as soon as the batch had grown.
    if (details.limit === flagName("maxBatchMessages")) this.maxRows = this.rows;
    if (details.limit === flagName("maxRequestBytes")) {
      // The last row may be huge, which says nothing of how many small ones fit.
      const bytes = refused.reduce((sum, row) => sum + row.bytes, 0);
      if ((refused.at(-1) as Row).bytes < bytes / 2) this.bytes = Math.ceil(Math.min(this.bytes, bytes) / 2);
    }
  }
}
