import { BrokerError } from "../model/errors.js";
import { isJsonObject } from "../model/json/json.js";

/**
 * The answer to an automatic persisted query, which has a hash in place of its text. Clients match this message, and
 * send the text from then on. Hashes are not remembered: a subscription that reconnected with one, after a restart or
 * to another broker, would fail and so lose its resume record.
 */
export function persistedQueryNotSupported(): BrokerError {
  const hint = "Send the text of the query, and not only its hash.";
  return new BrokerError("BAD_USER_INPUT", "PersistedQueryNotSupported", { details: { hint } });
}

export function hasOnlyHash(request: unknown): boolean {
  return (
    isJsonObject(request) && !request.query && isJsonObject(request.extensions) && !!request.extensions.persistedQuery
  );
}

/** Gives such a request an empty query, so that it passes a transport's check of its shape and gets that answer. */
export function allowOnlyHash(request: unknown): void {
  if (hasOnlyHash(request)) Object.assign(request as object, { query: "" });
}
