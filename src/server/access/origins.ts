import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from "node:http";
import { isIPv4 } from "node:net";
import { badInput, quote } from "../../model/errors.js";
import { type AccessSettings, isLoopbackOnly } from "../settings.js";

/**
 * Why a request may not come in, or undefined if it may. Any web page can make a browser call loopback, directly or
 * under a name of its own, so both `Origin` and `Host` are checked before anything runs.
 */
export function refusalOf(
  { headers, socket }: IncomingMessage,
  settings: AccessSettings,
  ignoresOrigin = false,
): string | undefined {
  const { host, origin } = headers;
  const isLocal = isLoopbackOnly(settings);
  // Another program's server may listen on any address, and a caller from afar can put what it likes in Host.
  if (isLocal && socket.localAddress !== undefined && !isLoopback(socket.localAddress.replace(/^::ffff:/, ""))) {
    return "This broker answers only on loopback. Mount it with a key to check tokens, or with auth: false to let in anyone.";
  }
  if (isLocal && !isLoopback(URL.parse(`http://${host}`)?.hostname ?? "")) {
    return `The host ${quote(host ?? "")} is not a loopback name. Use localhost, or start the broker with a key or --no-auth.`;
  }
  if (origin === undefined && hidesForeignOrigin(headers))
    return "A page on another origin must say which it is. Send the request with CORS.";
  if (origin === undefined || ignoresOrigin || isAllowedOrigin(origin, host, settings.origin)) return undefined;
  return `Pages from ${quote(origin)} may not use this broker. Start it with --origin to let them in.`;
}

/**
 * A browser adds no `Origin` to a GET without CORS. The page cannot read the answer, but `deliveries` would take jobs.
 * Links may be followed, since a GET of /graphql that accepts HTML gets GraphiQL and runs nothing.
 */
function hidesForeignOrigin(headers: IncomingHttpHeaders): boolean {
  const site = headers["sec-fetch-site"];
  return (site === "cross-site" || site === "same-site") && !headers.accept?.includes("text/html");
}

function isAllowedOrigin(origin: string, host: string | undefined, allowed: readonly string[]): boolean {
  const url = URL.parse(origin);
  if (url === null) return false;
  if (url.host === URL.parse(`${url.protocol}//${host}`)?.host) return true;
  return allowed.length === 0 ? isLoopback(url.hostname) : allowed.includes(originOf(url));
}

export function isLoopback(hostname: string): boolean {
  const name = hostname.toLowerCase();
  if (isIPv4(name)) return name.startsWith("127.");
  return name === "localhost" || name.endsWith(".localhost") || name === "::1" || name === "[::1]";
}

/** An origin as a browser would send it. */
export function parseOrigin(text: string): string {
  const url = URL.parse(text);
  if (url !== null && url.host !== "" && !url.host.includes("*") && url.pathname.length <= 1) return originOf(url);
  throw badInput(`${quote(text)} is not an origin. Write one such as https://app.example.com.`);
}

/** `URL.origin` is "null" for the schemes of apps and browser extensions. */
function originOf(url: URL): string {
  return `${url.protocol}//${url.host}`;
}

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
