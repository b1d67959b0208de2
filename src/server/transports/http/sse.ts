// Server-sent events, as the HTML standard lays them out.

import type { IncomingMessage, ServerResponse } from "node:http";
import { accepts } from "./exchange.js";
import { type Errors, isTooManyRequests } from "./responses.js";

export const EVENT_STREAM = "text/event-stream";

/** What all our event streams share. */
export const SSE = {
  contentType: `${EVENT_STREAM}; charset=utf-8`,
  // Browsers wait three seconds unless told otherwise.
  opening: "retry: 1000\n\n",
  position: (position: string): string => `id: ${position}\n\n`,
  heartbeat: ":\n\n",
  isEventStream: true,
};

/** `data` is one line, as compact JSON always is. */
export function sseEvent(name: string | undefined, id: string | undefined, data: string): string {
  return `${name === undefined ? "" : `event: ${name}\n`}${id === undefined ? "" : `id: ${id}\n`}data: ${data}\n\n`;
}

/**
 * Whether this is an EventSource that is refused only for now. Any status but 200 would end it for good. One that
 * resumes may be over its user's limit only because its previous connection is still counted.
 */
export function shouldReconnect(request: IncomingMessage, errors: Errors): boolean {
  // A POST must never get 200 for this, which would say that its messages were stored.
  if (request.method !== "GET" || !accepts(request, EVENT_STREAM)) return false;
  return (
    errors[0]?.extensions?.code === "UNAVAILABLE" || (isTooManyRequests(errors) && "last-event-id" in request.headers)
  );
}

export function sendEmptyStream(response: ServerResponse): void {
  response.writeHead(200, { "content-type": SSE.contentType, connection: "close" }).end(SSE.opening);
}
