import { BrokerError } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";

const LIMITS_ON_ONE_MESSAGE: unknown[] = [
  "maxPayloadBytes",
  "maxPayloadDepth",
  "maxKeyBytes",
  "maxHeaderBytes",
  "maxRequestBytes",
].map(flagName);

/** Whether the refusal of a lone message would come again however long one waited. Any that is not known may pass. */
export function isFinal({ code, details }: BrokerError): boolean {
  // The only conflict that a row can meet is a closed topic.
  if (code === "BAD_USER_INPUT" || code === "CONFLICT") return true;
  // A policy's maxBytes names the message's size only if that would not fit into an empty topic.
  return code === "LIMIT_EXCEEDED" && (LIMITS_ON_ONE_MESSAGE.includes(details.limit) || "messageBytes" in details);
}

/** Whether some of a batch that failed so might get through by itself. */
export function isWorthSplitting({ code }: BrokerError): boolean {
  return code !== "UNAUTHENTICATED" && code !== "STORAGE_FULL" && code !== "UNAVAILABLE";
}

/** The wait that a rate limit asks for. */
export function askedWaitMs(error: unknown): number | undefined {
  const ms = error instanceof BrokerError ? error.details.retryAfterMs : undefined;
  return typeof ms === "number" ? ms : undefined;
}
