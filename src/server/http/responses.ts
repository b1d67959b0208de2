import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { GraphQLFormattedError } from "graphql";
import type { ErrorCode } from "../../model/errors.js";

const STATUS_BY_CODE: Record<ErrorCode, number> = {
  BAD_USER_INPUT: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  GAP: 410,
  LIMIT_EXCEEDED: 413,
  INTERNAL: 500,
  UNAVAILABLE: 503,
  STORAGE_FULL: 507,
};
const JSON_TYPE = "application/json; charset=utf-8";

export type Errors = readonly GraphQLFormattedError[];

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": JSON_TYPE, "cache-control": "no-store" }).end(JSON.stringify(body));
}

/** For a request that is not GraphQL, or never reached it. The body has the same shape as if it had. */
export function sendErrors(response: ServerResponse, errors: Errors, status = statusOf(errors)): void {
  sendJson(response, status, { errors });
}

export function refuseUpgrade(socket: Duplex, errors: Errors): void {
  const status = statusOf(errors);
  const body = JSON.stringify({ errors });
  const headers = `Connection: close\r\nContent-Type: ${JSON_TYPE}\r\nContent-Length: ${Buffer.byteLength(body)}`;
  socket.on("error", () => socket.destroy());
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`, () => socket.destroy());
}

/** Whether the fault is the broker's, so that the same request could succeed later. */
export function isTransient(errors: Errors): boolean {
  return statusOf(errors) >= 500;
}

function statusOf(errors: Errors): number {
  return STATUS_BY_CODE[errors[0]?.extensions?.code as ErrorCode];
}
