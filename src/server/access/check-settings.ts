import { badInput, quote } from "../../model/errors.js";
import { type AccessSettings, isLoopbackOnly, type TokenSettings } from "../settings.js";
import { isLoopback } from "./origins.js";

/** What RFC 7518 asks of HS256. Anyone who holds a token can guess at its secret offline. */
const MIN_SECRET_BYTES = 32;

/** Refuses settings that contradict each other, or that would be less safe than they look. */
export function checkAccessSettings(settings: AccessSettings): void {
  const { auth, authenticate, jwtSecret, jwksUrl, jwtIssuer, jwtAudience } = settings;
  const ways = Object.entries({ "--jwt-secret": jwtSecret, "--jwks-url": jwksUrl, authenticate, "--no-auth": !auth })
    .filter(([, value]) => value !== undefined && value !== false)
    .map(([name]) => name);
  if (ways.length > 1) throw badInput(`${ways[0]} cannot go with ${ways[1]}. Choose one.`);
  if ((jwtIssuer ?? jwtAudience) !== undefined && (jwtSecret ?? jwksUrl) === undefined) {
    throw badInput("--jwt-issuer and --jwt-audience check nothing without a key. Add --jwt-secret or --jwks-url.");
  }
  if (jwksUrl === undefined) return;
  const url = URL.canParse(jwksUrl) ? new URL(jwksUrl) : undefined;
  if (url === undefined || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
    throw badInput("--jwks-url must be an https:// or http:// URL, with no password in it.");
  }
  if (jwtIssuer === undefined || jwtAudience === undefined) {
    throw badInput("--jwks-url needs --jwt-issuer and --jwt-audience, or tokens made for other services would pass.");
  }
}

/** `flag` names the setting that gave `host`. */
export function checkMayListenOn(host: string, settings: AccessSettings, flag = "--host"): void {
  if (isLoopback(host)) return;
  if (isLoopbackOnly(settings)) {
    throw badInput(
      `${flag} ${quote(host)} would let anyone who can reach it read and write. ` +
        "Add --jwt-secret or --jwks-url to check tokens, or --no-auth to allow that.",
    );
  }
  const warning = weakSecretWarning(settings);
  if (warning !== undefined) throw badInput(warning);
}

export function weakSecretWarning({ jwtSecret }: Pick<TokenSettings, "jwtSecret">): string | undefined {
  if (jwtSecret === undefined || Buffer.byteLength(jwtSecret) >= MIN_SECRET_BYTES) return undefined;
  return `--jwt-secret has under ${MIN_SECRET_BYTES} bytes, so it could be guessed. Make one with "openssl rand -hex 32".`;
}
