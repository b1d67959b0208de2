import { maxHeaderSize, type Server as NodeServer, type ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { BrokerError, badInput } from "../../../model/errors.js";
import { tooSlow } from "../../access/pre-auth-limits.js";
import type { AccessSettings } from "../../settings.js";
import { rawErrorResponse } from "./responses.js";

/** Node's own answer to a request that it gives up on is a bare status. This one names the cause. */
export function explainUnreadableRequests(listener: NodeServer, settings: AccessSettings): void {
  function refusalFor({ code = "" }: NodeJS.ErrnoException, hasHeaders: boolean): [number, BrokerError] | undefined {
    if (code === "ERR_HTTP_REQUEST_TIMEOUT") return [408, hasHeaders ? bodyTooSlow(listener) : tooSlow(settings)];
    if (code === "HPE_HEADER_OVERFLOW") return [431, headersTooLarge()];
    if (!code.startsWith("HPE_")) return undefined;
    const advice = "Percent-encode its URL, and check its headers and its length.";
    return [400, badInput(`The request is not valid HTTP/1.1 (${code}). ${advice}`)];
  }

  listener.on("clientError", (error, socket) => {
    const pending = pendingResponse(socket);
    const refusal = refusalFor(error, pending !== undefined);
    // A whole request before this one may have run, and its sender would take the refusal for its answer.
    const hasEarlierRequest = pending !== undefined && (pending.headersSent || pending.req.complete);
    if (refusal !== undefined && socket.writable && !hasEarlierRequest) {
      const [status, { code, message, details }] = refusal;
      socket.write(rawErrorResponse(status, [{ message, extensions: { code, ...details } }]));
    }
    socket.destroy();
  });
}

/** Node has no public name for it. */
function pendingResponse(socket: Duplex): ServerResponse | undefined {
  return (socket as { _httpMessage?: ServerResponse | null })._httpMessage ?? undefined;
}

function bodyTooSlow({ requestTimeout }: NodeServer): BrokerError {
  const message = `The request took too many ms to arrive; the limit is ${requestTimeout}. Send less at a time.`;
  return new BrokerError("LIMIT_EXCEEDED", message);
}

function headersTooLarge(): BrokerError {
  const limit = "--max-http-header-size";
  const finding = `The URL and headers are too large; the limit is ${maxHeaderSize} bytes (Node's ${limit})`;
  const advice = "Send a long query by POST, or use a shorter token or fewer cookies.";
  return new BrokerError("LIMIT_EXCEEDED", `${finding}. ${advice}`, { details: { limit } });
}
