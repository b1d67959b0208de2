import { setTimeout as sleep } from "node:timers/promises";
import { createLocalJWKSet, createRemoteJWKSet, errors, type JSONWebKeySet, type JWTVerifyGetKey } from "jose";
import { BrokerError, messageOf } from "../../model/errors.js";
import type { Clock } from "../../runtime/clock.js";

const REFRESH_AFTER_MS = 5 * 60_000;
/** While the issuer cannot be reached, the keys that it last gave are trusted for this long. */
const TRUST_FOR_MS = 60 * 60_000;
/** However many unknown keys clients name, the issuer is asked no more often. */
const FETCH_INTERVAL_MS = 1000;

/**
 * An issuer's public keys. jose's own cache would refuse a new key for a while after each fetch, and every key while
 * the issuer is down. Here a token with an unknown key waits for the next fetch.
 */
export class RemoteKeys {
  readonly #remote: ReturnType<typeof createRemoteJWKSet>;
  #lookUp: JWTVerifyGetKey = createLocalJWKSet({ keys: [] });
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #fetching: Promise<void> | undefined;
  #lastAttempt = Number.NEGATIVE_INFINITY;
  #isFailing = false;

  constructor(
    url: string,
    private readonly clock: Clock,
    private readonly report: (notice: string) => void,
  ) {
    this.#remote = createRemoteJWKSet(new URL(url));
  }

  readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    if (this.#ageMs > REFRESH_AFTER_MS) {
      const fetching = this.#fetch();
      // In an outage, clients whose keys are known do not each wait for it to time out.
      if (!this.#isFailing || this.#ageMs > TRUST_FOR_MS) await fetching;
    }
    if (this.#ageMs > TRUST_FOR_MS) throw unavailable();
    try {
      return await this.#lookUp(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
    }
    await this.#fetch();
    if (this.#isFailing) throw unavailable();
    return this.#lookUp(header, token);
  };

  get #ageMs(): number {
    return Math.abs(this.clock.now() - this.#fetchedAt);
  }

  /** Never rejects. */
  #fetch(): Promise<void> {
    this.#fetching ??= this.#fetchInTurn().finally(() => {
      this.#fetching = undefined;
    });
    return this.#fetching;
  }

  async #fetchInTurn(): Promise<void> {
    await sleep(Math.max(this.#lastAttempt + FETCH_INTERVAL_MS - performance.now(), 0));
    try {
      await this.#remote.reload();
      this.#lookUp = createLocalJWKSet(this.#remote.jwks() as JSONWebKeySet);
      this.#fetchedAt = this.clock.now();
      if (this.#isFailing) this.report("The keys at --jwks-url can be fetched again.");
      this.#isFailing = false;
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error);
      if (!this.#isFailing) this.report(`The keys at --jwks-url cannot be fetched: ${cause}`);
      this.#isFailing = true;
    }
    this.#lastAttempt = performance.now();
  }
}

function unavailable(): BrokerError {
  return new BrokerError("UNAVAILABLE", "The broker cannot fetch the keys that check tokens. Try again shortly.");
}
