import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import type { GraphQLFormattedError } from "graphql";
import type { ErrorCode } from "../../../model/errors.js";
import { flagName } from "../../../model/limits.js";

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
const TOO_MANY_REQUESTS = 429;
/** The limits that the same request may be within later. */
const TEMPORARY_LIMITS = ["maxConnectionsPerUser", "maxPublishRate", "maxPublishByteRate"].map(flagName);
const JSON_TYPE = "application/json; charset=utf-8";

export type Errors = readonly GraphQLFormattedError[];

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { "content-type": JSON_TYPE, "cache-control": "no-store" }).end(JSON.stringify(body));
}

/** For a request that is not GraphQL, or never reached it. The body has the same shape as if it had. */
export function sendErrors(response: ServerResponse, errors: Errors, status = statusOf(errors)): void {
  if (status === 401) response.setHeader("www-authenticate", "Bearer");
  const retryAfterMs = Number(errors[0]?.extensions?.retryAfterMs ?? 1000);
  if (status === TOO_MANY_REQUESTS) response.setHeader("retry-after", Math.ceil(retryAfterMs / 1000));
  sendJson(response, status, { errors });
}

export function refuseUpgrade(socket: Duplex, errors: Errors): void {
  socket.on("error", () => socket.destroy());
  socket.end(rawErrorResponse(statusOf(errors), errors), () => socket.destroy());
}

/** The whole text of a refusal, for a socket that has no `ServerResponse`. */
export function rawErrorResponse(status: number, errors: Errors): string {
  const body = JSON.stringify({ errors });
  const headers = `Connection: close\r\nContent-Type: ${JSON_TYPE}\r\nContent-Length: ${Buffer.byteLength(body)}`;
  return `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`;
}

/** Whether a stream that ends with these errors is worth opening again: the fault is the broker's, or the token has expired. */
export function isTransient(errors: Errors): boolean {
  return statusOf(errors) >= 500 || statusOf(errors) === STATUS_BY_CODE.UNAUTHENTICATED;
}

export function isTooManyRequests(errors: Errors): boolean {
  return TEMPORARY_LIMITS.includes(errors[0]?.extensions?.limit as string);
}

function statusOf(errors: Errors): number {
  return isTooManyRequests(errors) ? TOO_MANY_REQUESTS : STATUS_BY_CODE[errors[0]?.extensions?.code as ErrorCode];
}
