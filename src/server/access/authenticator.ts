import type { Broker } from "../../broker/broker.js";
import { ANYONE, type Caller } from "../../model/grants.js";
import { atInstant } from "../../runtime/clock.js";
import type { AccessSettings } from "../settings.js";
import { weakSecretWarning } from "./check-settings.js";
import type { Credentials } from "./credentials.js";
import { customVerifier, tokenExpired, type Verifier } from "./identity.js";
import { jwtVerifier } from "./jwt.js";

/** A socket or a request that has been let in. */
export interface Authenticated {
  readonly caller: Caller;
  /** Call it once, when the connection has ended. */
  leave(): void;
}

const ANYONE_AUTHENTICATED: Authenticated = { caller: ANYONE, leave: () => undefined };

/** Where every transport learns who a client is. What the client may then do is for the broker to say. */
export class Authenticator {
  readonly #verify: Verifier | undefined;

  constructor(
    private readonly broker: Broker,
    readonly settings: AccessSettings,
  ) {
    const { authenticate, jwtSecret, jwksUrl } = settings;
    if (authenticate !== undefined) this.#verify = customVerifier(authenticate, broker.report);
    else if ((jwtSecret ?? jwksUrl) !== undefined) this.#verify = jwtVerifier(settings, broker.clock, broker.report);
    const warning = weakSecretWarning(settings);
    if (warning !== undefined) broker.report(warning);
  }

  get checksTokens(): boolean {
    return this.#verify !== undefined;
  }

  /** Rejects as a `Verifier` does, or with LIMIT_EXCEEDED if the user has too many connections. */
  async authenticate(credentials: Credentials, onExpiry: () => void): Promise<Authenticated> {
    if (this.#verify === undefined) return ANYONE_AUTHENTICATED;
    const { clock, quotas } = this.broker;
    const { user, grants, expiresAt } = await this.#verify(credentials);
    if (expiresAt <= clock.now()) throw tokenExpired();
    const release = quotas.acquire(user, "maxConnectionsPerUser");
    const cancelExpiry = Number.isFinite(expiresAt) ? atInstant(clock, expiresAt, onExpiry) : undefined;
    return {
      caller: { user, grants },
      leave() {
        release();
        cancelExpiry?.();
      },
    };
  }
}
