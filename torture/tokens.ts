import { SignJWT } from "jose";
import type { GrantList } from "tailwater";

/** The brokers' key. They listen only on loopback, and hold only what the run makes up. */
export const JWT_SECRET = "the secret of the brokers in a torture run";

/** It never expires, and is dated so early that no step of a clock can make it seem newer than a revocation. */
export function tokenFor(user: string, grants: GrantList, tokenId = user): Promise<string> {
  return new SignJWT({ sub: user, jti: tokenId, iat: 1, tailwater: grants })
    .setProtectedHeader({ alg: "HS256" })
    .sign(Buffer.from(JWT_SECRET));
}
