import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { BrokerError, ErrorCode } from "../../model/errors.js";

const STATUS_BY_CODE: Partial<Record<ErrorCode, number>> = { FORBIDDEN: 403, NOT_FOUND: 404, UNAVAILABLE: 503 };
const JSON_TYPE = "application/json; charset=utf-8";

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": JSON_TYPE, "cache-control": "no-store" }).end(JSON.stringify(body));
}

/** For a request that never reached GraphQL. The body has the same shape as if it had. */
export function sendError(response: ServerResponse, error: BrokerError): void {
  sendJson(response, statusOf(error), bodyOf(error));
}

export function refuseUpgrade(socket: Duplex, error: BrokerError): void {
  const status = statusOf(error);
  const body = JSON.stringify(bodyOf(error));
  const headers = `Connection: close\r\nContent-Type: ${JSON_TYPE}\r\nContent-Length: ${Buffer.byteLength(body)}`;
  socket.on("error", () => socket.destroy());
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
}

function statusOf(error: BrokerError): number {
  return STATUS_BY_CODE[error.code] ?? 400;
}

function bodyOf({ message, code }: BrokerError): unknown {
  return { errors: [{ message, extensions: { code } }] };
}
