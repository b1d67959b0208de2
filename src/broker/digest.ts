import { createHash } from "node:crypto";

/** A short key of fixed size for the parts together. JSON keeps their boundaries, and any lone surrogate, apart. */
export function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest().toString("base64url", 0, 18);
}
