import { decodeJwt } from "jose/jwt/decode";
import { ANYONE, type Caller, parseGrants } from "../../model/grants.js";

/** What a token says of itself. It only chooses what to offer: the broker decides what is allowed. */
export type Identity = Caller & { hasToken: boolean };

export function identityOf(token: string | undefined): Identity {
  if (token === undefined) return { ...ANYONE, hasToken: false };
  try {
    const claims = decodeJwt(token);
    return { user: String(claims.sub), grants: parseGrants(claims.tailwater), hasToken: true };
  } catch {
    // Not a token that can be read here, so everything is offered.
    return { ...ANYONE, hasToken: true };
  }
}

/** The widest patterns to ask for under these grants. With none it is ">", so that the broker says what is missing. */
export function widestPatterns({ grants }: Identity, ...kinds: ("subscribe" | "subscribeOwn")[]): string[] {
  const patterns = [...new Set(kinds.flatMap((kind) => grants[kind]))];
  return grants.admin || patterns.length === 0 || patterns.includes(">") ? [">"] : patterns;
}
