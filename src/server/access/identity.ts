import { BrokerError, badInput, messageOf } from "../../model/errors.js";
import { type Caller, type GrantList, parseGrants } from "../../model/grants.js";
import { isLongerThan } from "../../model/text.js";
import type { Credentials } from "./credentials.js";

/** Who a client is, as an embedding program says it. */
export interface Identity {
  user: string;
  grants?: GrantList;
  /** A date, or epoch milliseconds. The client's streams stop then, in a way that it retries. Default: never. */
  expiresAt?: Date | number;
}

/** Called once for each socket and each HTTP request. Null or undefined refuses it, and so does throwing. */
export type Authenticate = (
  credentials: Credentials,
) => Identity | null | undefined | Promise<Identity | null | undefined>;

/** An identity that has been checked. */
export interface Verified extends Caller {
  readonly user: string;
  /** Infinity for never. */
  readonly expiresAt: number;
}

/** Rejects with UNAUTHENTICATED, or with UNAVAILABLE if it cannot tell just now. No error holds the token. */
export type Verifier = (credentials: Credentials) => Promise<Verified>;

const MAX_USER_BYTES = 512;

/** Users' names are stored as SQL text, and in indexes. */
export function checkUser(user: unknown): string {
  if (typeof user === "string" && user !== "" && !isLongerThan(user, MAX_USER_BYTES) && !/[\p{Cc}\p{Cs}]/u.test(user))
    return user;
  throw badInput(`The user must be a string of 1 to ${MAX_USER_BYTES} bytes, with no control characters.`);
}

export function unauthenticated(message: string): BrokerError {
  return new BrokerError("UNAUTHENTICATED", message);
}

export function tokenExpired(): BrokerError {
  return unauthenticated("The token has expired. Get a new one, and connect again.");
}

/** A fault in the program's function lets nobody in, and is reported, since the client cannot mend it. */
export function customVerifier(authenticate: Authenticate, report: (error: unknown) => void): Verifier {
  return async (credentials) => {
    try {
      const identity = await authenticate(credentials);
      if (identity) return toVerified(identity);
    } catch (error) {
      if (error instanceof BrokerError && ["UNAUTHENTICATED", "UNAVAILABLE"].includes(error.code)) throw error;
      const { token } = credentials;
      const cause = token === undefined ? messageOf(error) : messageOf(error).replaceAll(token, "[token]");
      report(`A client was refused because authenticate failed: ${cause}`);
    }
    throw unauthenticated("The credentials are missing, or were not accepted.");
  };
}

function toVerified({ user, grants, expiresAt }: Identity): Verified {
  const instant = Number(expiresAt ?? Number.POSITIVE_INFINITY);
  if (Number.isNaN(instant)) throw badInput("expiresAt must be a date, or epoch milliseconds.");
  return { user: checkUser(user), grants: parseGrants(grants), expiresAt: instant };
}
