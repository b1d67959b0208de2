import {
  type CryptoKey,
  decodeJwt,
  decodeProtectedHeader,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  jwtVerify,
  SignJWT,
} from "jose";
import { LRUCache } from "lru-cache";
import { BrokerError, messageOf, quote } from "../../model/errors.js";
import { type GrantList, type Grants, parseGrants } from "../../model/grants.js";
import { checkUser } from "../../model/users.js";
import type { Clock } from "../../runtime/clock.js";
import { listOf, secretsOf, type TokenSettings } from "../settings.js";
import { checkRequiredClaims, grantsReader, type Signer } from "./claims.js";
import { issueOf, tokenExpired, unauthenticated, type Verified, type Verifier } from "./identity.js";
import { RemoteKeys } from "./remote-keys.js";

const SECRET_ALGORITHMS = ["HS256", "HS384", "HS512"];
/** The issuer's clock may be this far ahead of ours. Expiry gets no such grace: the authenticator checks it exactly. */
const CLOCK_SKEW_SECONDS = 30;
/** Checking a signature costs more than most requests. This also bounds how long a withdrawn key goes on working. */
const REMEMBER_MS = 60_000;
const MAX_REMEMBERED_BYTES = 4 * 1024 * 1024;

/** `onNote` is told of each grant rule that gives a token nothing. */
export function jwtVerifier(
  settings: TokenSettings,
  clock: Clock,
  report: (notice: string) => void,
  onNote?: (note: string) => void,
): Verifier {
  const secrets = secretsOf(settings).map(secretKeys);
  const provider = settings.jwksUrl === undefined ? undefined : new RemoteKeys(settings.jwksUrl, clock, report);
  const readGrants = grantsReader(settings, onNote);
  const remembered = new LRUCache<string, { verified: Verified; at: number }>({
    maxSize: MAX_REMEMBERED_BYTES,
    sizeCalculation: ({ verified }, token) => 4 * (token.length + JSON.stringify(verified.grants).length),
  });

  // A key set takes no algorithm with a shared secret, so a public key can never pass for one.
  async function checkSignature(token: string, at: number): Promise<[JWTPayload, Signer]> {
    const options = { clockTolerance: CLOCK_SKEW_SECONDS, currentDate: new Date(at) };
    if (provider !== undefined && !SECRET_ALGORITHMS.includes(algorithmOf(token)))
      return [await verify(token, provider.keyFor, options), "provider"];
    return [await verifyWithAny(token, secrets, { ...options, algorithms: SECRET_ALGORITHMS }), "secret"];
  }

  return async ({ token }) => {
    if (token === undefined) {
      throw unauthenticated(
        'A token is needed. Send it as "Authorization: Bearer", or in connectionParams.authorization.',
      );
    }
    const at = clock.now();
    const known = remembered.get(token);
    if (known !== undefined && Math.abs(at - known.at) < REMEMBER_MS) return known.verified;
    const [claims, signer] = await checkSignature(token, at).catch(explain);
    checkRequiredClaims(claims, signer, settings);
    const verified = fromClaims(claims, () => readGrants(token, signer));
    remembered.set(token, { verified, at });
    return verified;
  };
}

/** What a token would give if it were signed as it says. Only for showing to a person. */
export function readUnverified(token: string, settings: TokenSettings, onNote: (note: string) => void): Verified {
  try {
    const signer = SECRET_ALGORITHMS.includes(algorithmOf(token)) ? "secret" : "provider";
    const claims = decodeJwt(token);
    checkRequiredClaims(claims, signer, settings);
    return fromClaims(claims, () => grantsReader(settings, onNote)(token, signer));
  } catch (error) {
    return explain(error);
  }
}

function algorithmOf(token: string): string {
  try {
    return String(decodeProtectedHeader(token).alg);
  } catch {
    throw new errors.JWSInvalid();
  }
}

/** Given bytes, jose would import the key for each token, which costs as much as checking it. */
function secretKeys(secret: string): JWTVerifyGetKey {
  const importFor = (algorithm: string): Promise<CryptoKey> =>
    crypto.subtle.importKey("raw", Buffer.from(secret), { name: "HMAC", hash: `SHA-${algorithm.slice(2)}` }, false, [
      "verify",
    ]);
  const keys = new Map(SECRET_ALGORITHMS.map((algorithm) => [algorithm, importFor(algorithm)]));
  return ({ alg }) => keys.get(alg) as Promise<CryptoKey>;
}

/** A token that names no key may be signed with any of those of its kind. */
async function verify(token: string, keyFor: JWTVerifyGetKey, options: JWTVerifyOptions): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keyFor, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    const keys: JWTVerifyGetKey[] = [];
    for await (const key of error) keys.push(() => key);
    return verifyWithAny(token, keys, options);
  }
}

async function verifyWithAny(token: string, keys: JWTVerifyGetKey[], options: JWTVerifyOptions): Promise<JWTPayload> {
  for (const key of keys) {
    try {
      return (await jwtVerify(token, key, options)).payload;
    } catch (error) {
      if (!(error instanceof errors.JWSSignatureVerificationFailed)) throw error;
    }
  }
  throw new errors.JWSSignatureVerificationFailed();
}

function fromClaims(claims: JWTPayload, readGrants: () => Grants): Verified {
  const { sub, exp } = claims;
  if (sub === undefined) throw unauthenticated('The token has no "sub" claim, which names its user.');
  try {
    const expiresAt = exp === undefined ? Number.POSITIVE_INFINITY : exp * 1000;
    return { user: checkUser(sub), grants: readGrants(), claims, expiresAt, ...issueOf(claims) };
  } catch (error) {
    throw unauthenticated(`The token's claims are wrong. ${messageOf(error)}`);
  }
}

/** jose's own errors carry the token's claims, so none is kept as a cause. */
function explain(error: unknown): never {
  if (error instanceof BrokerError) throw error;
  if (error instanceof errors.JWTExpired) throw tokenExpired();
  if (error instanceof errors.JWTClaimValidationFailed) {
    if (error.claim === "nbf") throw unauthenticated("The token is not valid yet. Check its issuer's clock.");
    throw unauthenticated(`The token's ${quote(error.claim)} claim is not what this broker expects.`);
  }
  if (error instanceof errors.JWSInvalid || error instanceof errors.JWTInvalid) {
    throw unauthenticated("The token is not a JWT. Check that it was copied whole.");
  }
  throw unauthenticated("The token was not signed with a key that this broker trusts.");
}

export interface TokenRequest extends Pick<TokenSettings, "jwtIssuer" | "jwtAudience" | "jwtRequire"> {
  jwtSecret: string;
  user: string;
  grants: GrantList;
  /** Its `jti`, by which it can be revoked. */
  tokenId: string;
  /** Null for never. */
  expiresAt: Date | null;
}

/** Refuses what a broker would refuse. */
export function signToken(request: TokenRequest): Promise<string> {
  const { jwtSecret, jwtIssuer, jwtAudience, user, grants, expiresAt } = request;
  parseGrants(grants);
  const exp = expiresAt === null ? undefined : expiresAt.getTime() / 1000;
  const required = Object.entries(request.jwtRequire ?? {}).map(([claim, values]) => [claim, listOf(values)[0]]);
  return new SignJWT({
    ...Object.fromEntries(required),
    sub: checkUser(user),
    iss: jwtIssuer,
    aud: jwtAudience,
    exp,
    tailwater: grants,
  })
    .setProtectedHeader({ alg: "HS256", typ: "JWT" })
    .setIssuedAt()
    .setJti(request.tokenId)
    .sign(Buffer.from(jwtSecret));
}
