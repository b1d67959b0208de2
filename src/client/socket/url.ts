import { badInput } from "../../model/errors.js";

export const DEFAULT_URL = "http://127.0.0.1:4000";

/** The address of a broker's WebSocket. In a browser, a path alone is taken to be on the page's own origin. */
export function toSocketUrl(address: string | URL): string {
  const text = String(address);
  const page = (globalThis as { location?: { href: string } }).location?.href;
  const base = text.startsWith("/") ? page : undefined;
  const url = URL.canParse(text, base) ? new URL(text, base) : undefined;
  if (url === undefined || !/^(http|ws)s?:$/.test(url.protocol)) {
    // It is not repeated, since it may hold a token or a password.
    throw badInput(`The url is not a broker's URL. Write it as "${DEFAULT_URL}".`);
  }
  url.protocol = url.protocol.replace("http", "ws");
  url.pathname = `${url.pathname.replace(/\/+$/, "").replace(/\/graphql$/, "")}/graphql`;
  url.hash = "";
  return url.href;
}
