// What a client may cost before it has shown who it is.

import type { IncomingMessage } from "node:http";
import type { BrokerError } from "../../model/errors.js";
import { limitExceeded } from "../../model/limits.js";
import type { AccessSettings } from "../settings.js";

/** How long an unauthenticated client that is being cut off has to read why. */
export const LINGER_MS = 1000;

export function tooSlow(settings: AccessSettings): BrokerError {
  return limitExceeded(settings, "authTimeout", "The handshake took too many ms", "Start it at once.");
}

export function tooManyBytes(settings: AccessSettings): BrokerError {
  return limitExceeded(settings, "maxUnauthenticatedBytes", "Too much came before a token", "Send it first.");
}

/** Node would read an unwanted body to its end, however long or slow. Call this before answering. */
export function discardBody(request: IncomingMessage, settings: AccessSettings): void {
  const { headers, socket } = request;
  if (request.complete || (headers["content-length"] ?? headers["transfer-encoding"]) === undefined) return;
  const cutOffAfter = (delayMs: number): NodeJS.Timeout => setTimeout(() => socket.destroy(), delayMs).unref();
  const deadline = cutOffAfter(settings.authTimeout);
  let bytes = 0;
  request.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= settings.maxUnauthenticatedBytes || request.complete) return;
    request.pause();
    cutOffAfter(LINGER_MS);
  });
  request.once("close", () => clearTimeout(deadline));
}
