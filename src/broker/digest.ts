import { createHash } from "node:crypto";

/** A short hash of the parts. JSON keeps ("ab", "c") distinct from ("a", "bc"), and preserves lone surrogates. */
export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest().toString("base64url", 0, 18);
}
