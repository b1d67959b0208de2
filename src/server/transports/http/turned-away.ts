import type { IncomingMessage, ServerResponse } from "node:http";
import { accepts } from "./exchange.js";
import { type Errors, isBusy } from "./responses.js";
import { EVENT_STREAM, SSE } from "./sse.js";

/**
 * Whether this is an EventSource that cannot be let in just now. Any status but 200 would end it for good. One that
 * resumes may be over its user's limit only because its last connection has not been missed yet.
 */
export function shouldComeBack(request: IncomingMessage, errors: Errors): boolean {
  // A POST must never get 200 for this, which would say that its messages were stored.
  if (request.method !== "GET" || !accepts(request, EVENT_STREAM)) return false;
  return errors[0]?.extensions?.code === "UNAVAILABLE" || (isBusy(errors) && "last-event-id" in request.headers);
}

export function sendEmptyStream(response: ServerResponse): void {
  response.writeHead(200, { "content-type": SSE.contentType, connection: "close" }).end(SSE.opening);
}
