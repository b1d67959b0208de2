import type { IncomingMessage, ServerResponse } from "node:http";

const PREFLIGHT_SECONDS = "600";

/** Lets a page read the answer. Call it only for an allowed origin. True if it has answered a preflight request. */
export function answerCors({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  response.setHeader("vary", "Origin");
  if (headers.origin !== undefined) {
    response.setHeader("access-control-allow-origin", headers.origin);
    response.setHeader("access-control-allow-credentials", "true");
  }
  if (method !== "OPTIONS") return false;
  response.writeHead(204, {
    "access-control-allow-methods": "GET, POST",
    "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
    "access-control-max-age": PREFLIGHT_SECONDS,
  });
  response.end();
  return true;
}
