import { compileClaimPath } from "../../model/claims/claim-path.js";
import { GrantRules } from "../../model/claims/grant-rules.js";
import { badInput, quote } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";
import { type AccessSettings, checksTokens, isLoopbackOnly, listOf, type TokenSettings } from "../settings.js";
import { checkAuthorizeSettings } from "./authorize-url.js";
import { isLoopback } from "./origins.js";

/** What RFC 7518 asks of HS256. Anyone who holds a token can guess at its secret offline. */
const MIN_SECRET_BYTES = 32;
const SECRETS = ["jwtSecret", "jwtOldSecret"] as const;
const NEED_A_KEY = ["jwtIssuer", "jwtAudience", "jwtRequire", "grantsClaim", "grants"] as const;
/** Claims that a provider writes alike for all its applications, and that so cannot stand in for an audience. */
const SAME_FOR_ALL = ["iss", "typ", "token_use", "v", "ver"];

/** Refuses settings that contradict each other, or that would be less safe than they look. */
export function checkAccessSettings(settings: AccessSettings): void {
  checkAuthorizeSettings(settings, checksTokens(settings));
  const { auth, authenticate, jwtSecret, jwksUrl, grants, grantsClaim } = settings;
  const key = jwtSecret !== undefined ? "--jwt-secret" : jwksUrl !== undefined && "--jwks-url";
  const ways = [key, authenticate !== undefined && "authenticate", !auth && "--no-auth"].filter(Boolean);
  if (ways.length > 1) throw badInput(`${ways[0]} cannot go with ${ways[1]}. Choose one.`);
  if (settings.jwtOldSecret !== undefined && jwtSecret === undefined)
    throw badInput("--jwt-old-secret goes beside a new one. Add --jwt-secret.");
  const idle = key ? [] : NEED_A_KEY.filter((setting) => settings[setting] !== undefined);
  if (idle.length > 0) {
    const flags = idle.map(flagName).join(" and ");
    throw badInput(`${flags} would check nothing without a key. Add --jwt-secret or --jwks-url.`);
  }
  if (grantsClaim !== undefined) compileClaimPath(grantsClaim);
  if (grants !== undefined) new GrantRules(grants);
  if (jwksUrl !== undefined) checkProvider(jwksUrl, settings);
}

function checkProvider(jwksUrl: string, { jwtIssuer, jwtAudience, jwtRequire = {} }: TokenSettings): void {
  const url = URL.parse(jwksUrl);
  if (url === null || !/^https?:$/.test(url.protocol) || url.username !== "" || url.password !== "") {
    throw badInput("--jwks-url must be an https:// or http:// URL, with no password in it.");
  }
  const namesUs = jwtAudience !== undefined || Object.keys(jwtRequire).some((claim) => !SAME_FOR_ALL.includes(claim));
  if (jwtIssuer === undefined || !namesUs) {
    throw badInput(
      "--jwks-url needs --jwt-issuer and --jwt-audience, or tokens made for other services would pass. " +
        "If the provider sends no aud, use --jwt-require with a claim that names your application, such as client_id or azp.",
    );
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

export function weakSecretWarning(settings: Pick<TokenSettings, (typeof SECRETS)[number]>): string | undefined {
  const isWeak = (secret: string): boolean => Buffer.byteLength(secret) < MIN_SECRET_BYTES;
  const weak = SECRETS.find((setting) => listOf(settings[setting]).some(isWeak));
  if (weak === undefined) return undefined;
  return `${flagName(weak)} has under ${MIN_SECRET_BYTES} bytes, so it could be guessed. Make one with "openssl rand -hex 32".`;
}
