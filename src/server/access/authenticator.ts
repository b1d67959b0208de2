import type { Authorizer } from "../../broker/access/authorizer.js";
import { CallerHook, type HookedCaller } from "../../broker/access/caller-hook.js";
import type { Broker } from "../../broker/broker.js";
import type { BrokerError } from "../../model/errors.js";
import { ANYONE } from "../../model/grants.js";
import { atInstant } from "../../runtime/clock.js";
import type { AccessSettings } from "../settings.js";
import { AuthorizeUrl } from "./authorize-url.js";
import { weakSecretWarning } from "./check-settings.js";
import type { Credentials } from "./credentials.js";
import { customVerifier, tokenExpired, type Verifier } from "./identity.js";
import { jwtVerifier } from "./jwt.js";

/** A socket or a request that has been let in. */
export interface Authenticated {
  readonly caller: HookedCaller;
  /** Call it once, when the connection has ended. */
  leave(): void;
}

/** Where every transport learns who a client is. What the client may then do is for the broker to say. */
export class Authenticator {
  readonly #verify: Verifier | undefined;
  readonly #authorizeUrl: AuthorizeUrl | undefined;
  readonly #authorizer: Authorizer | undefined;

  constructor(
    private readonly broker: Broker,
    readonly settings: AccessSettings,
  ) {
    const { authenticate, jwtSecret, jwksUrl } = settings;
    if (authenticate !== undefined) this.#verify = customVerifier(authenticate, broker.report);
    else if ((jwtSecret ?? jwksUrl) !== undefined) this.#verify = jwtVerifier(settings, broker.clock, broker.report);
    const { authorizeUrl } = settings;
    this.#authorizeUrl = authorizeUrl === undefined ? undefined : new AuthorizeUrl(authorizeUrl, settings);
    const authorize = settings.authorize ?? this.#authorizeUrl?.authorize;
    this.#authorizer = authorize && broker.openAuthorizer(authorize, settings);
    const warning = weakSecretWarning(settings);
    if (warning !== undefined) broker.report(warning);
  }

  get checksTokens(): boolean {
    return this.#verify !== undefined;
  }

  /**
   * Rejects as a `Verifier` does, if the token is revoked, or with LIMIT_EXCEEDED if the user has too many connections.
   * `onTokenEnd` is called when the token expires or is revoked, and must end the connection.
   */
  async authenticate(credentials: Credentials, onTokenEnd: (error: BrokerError) => void): Promise<Authenticated> {
    const { clock, quotas, revokedTokens } = this.broker;
    if (this.#verify === undefined) return { caller: ANYONE, leave: quotas.acquire(null, "maxConnectionsPerUser") };
    const verified = await this.#verify(credentials);
    const { user, grants, claims, expiresAt, tokenId, issuedAt } = verified;
    const token = { user, tokenId, issuedAt };
    const catchingUp = revokedTokens.catchUp();
    if (catchingUp !== undefined) await catchingUp;
    const refreshing = revokedTokens.refresh();
    if (refreshing !== undefined) await refreshing;
    if (expiresAt <= clock.now()) throw tokenExpired();
    const stopWatching = revokedTokens.watch(token, onTokenEnd);
    let release: () => void;
    try {
      release = quotas.acquire(user, "maxConnectionsPerUser");
    } catch (error) {
      stopWatching();
      throw error;
    }
    const cancelExpiry = Number.isFinite(expiresAt)
      ? atInstant(clock, expiresAt, () => onTokenEnd(tokenExpired()))
      : undefined;
    const hook = this.#authorizer && !grants.admin ? new CallerHook(this.#authorizer, { user, claims }) : undefined;
    return {
      caller: { user, grants, hook, token },
      leave() {
        release();
        stopWatching();
        cancelExpiry?.();
      },
    };
  }

  /** Call it once the connections have ended. */
  close(): void {
    this.#authorizer?.close();
    this.#authorizeUrl?.close();
  }
}
