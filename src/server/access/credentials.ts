import type { IncomingMessage } from "node:http";

/** What a client has shown, to say who it is. */
export interface Credentials {
  /** From the `Authorization` header, `connectionParams` or `access_token`, without "Bearer". */
  readonly token: string | undefined;
  /** For a WebSocket, this is the request that opened it. */
  readonly request: IncomingMessage | undefined;
  readonly connectionParams: Readonly<Record<string, unknown>> | undefined;
}

export const TOKEN_PARAMETER = "access_token";

export function credentialsOf(
  request: IncomingMessage | undefined,
  connectionParams?: Record<string, unknown>,
): Credentials {
  const headers = fieldOf(connectionParams, "headers");
  const token =
    // GraphiQL passes its headers on as they were typed, and other tools put them under `headers`.
    withoutScheme(fieldOf(connectionParams, "authorization") ?? fieldOf(headers, "authorization")) ??
    (request && (tokenInHeader(request) ?? tokenInUrl(request))) ??
    // Apollo Router sends this. It comes last, since other clients may use so common a name for something else.
    withoutScheme(fieldOf(connectionParams, "token"));
  return { token, request, connectionParams };
}

function fieldOf(object: unknown, name: string): unknown {
  if (typeof object !== "object" || object === null) return undefined;
  return Object.entries(object).find(([key]) => key.toLowerCase() === name)?.[1];
}

/** Another scheme, such as Basic, is for a proxy in front. */
function tokenInHeader({ headers }: IncomingMessage): string | undefined {
  const token = withoutScheme(headers.authorization);
  return token?.includes(" ") ? undefined : token;
}

/** URLs end up in proxies' logs, so this is only for an EventSource and its like, which can send no header. */
function tokenInUrl({ method, url = "" }: IncomingMessage): string | undefined {
  if (method !== "GET" || !url.includes("?")) return undefined;
  return withoutScheme(new URLSearchParams(url.slice(url.indexOf("?"))).get(TOKEN_PARAMETER));
}

export function withoutScheme(text: unknown): string | undefined {
  if (typeof text !== "string") return undefined;
  return text.trim().replace(/^(bearer(\s+|$))+/i, "") || undefined;
}
