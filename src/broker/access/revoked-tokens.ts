import { setTimeout as sleep } from "node:timers/promises";
import { RevocationIndex, type TokenIdentity, targetOf, tokenRevoked } from "../../model/claims/revocations.js";
import { type BrokerError, hasCode } from "../../model/errors.js";
import type { AccessChange } from "../../rules/ports/tx.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import type { AccessChanges } from "./access-changes.js";

const ROWS_PER_READ = 1000;
/** Every broker acts on a revocation within this time. */
const MAX_LAG_MS = 1000;
const RETRY_MS = 100;

interface Watched {
  readonly token: TokenIdentity;
  onRevoked(error: BrokerError): void;
}

/** This broker's copy of the revocations, and the connections that a new one could end. */
export class RevokedTokens {
  #index = new RevocationIndex();
  readonly #watched = new Set<Watched>();
  /** Counts the times that changes were missed. The copy is stale until a load has begun and ended at the same count. */
  #misses = 0;
  #loadedAtMisses = -1;
  #loading: Promise<void> | undefined;
  #changesDuringLoad: AccessChange[] | undefined;
  #lastCatchUp: Promise<unknown> | undefined;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    changes: AccessChanges,
  ) {
    changes.listen((change) => {
      if (change.kind !== "unknown") return this.#onChange(change);
      this.#misses++;
      this.refresh()?.catch(deps.report);
    });
  }

  /** Reads the revocations if the copy is stale. Undefined if it is not, so that a sign-in need not wait. */
  refresh(): Promise<void> | undefined {
    if (this.#loadedAtMisses === this.#misses) return undefined;
    this.#loading ??= this.#load().finally(() => {
      this.#loading = undefined;
      this.#changesDuringLoad = undefined;
    });
    return this.#loading;
  }

  /**
   * Await this before serving a request under a token. A broker that was frozen or cut off can get a request before it
   * hears of a revocation. Undefined unless the copy may lag too far. Requests go on in the order in which they came.
   */
  catchUp(): Promise<unknown> | undefined {
    const since = performance.now() - MAX_LAG_MS;
    if (this.#lastCatchUp === undefined && !this.#lags(since)) return undefined;
    const caughtUp = Promise.all([this.#lastCatchUp, this.#readChanges(since)]).finally(() => {
      if (this.#lastCatchUp === caughtUp) this.#lastCatchUp = undefined;
    });
    this.#lastCatchUp = caughtUp;
    return caughtUp;
  }

  /** `catchUp`, and then `check`, for a caller whose connection a revocation ends only once this broker has heard of it. */
  checkIfLagging(token: TokenIdentity | undefined): Promise<void> | undefined {
    return token && this.catchUp()?.then(() => this.check(token));
  }

  /**
   * Throws if the token is revoked, and otherwise calls `onRevoked` when it is, until the result is called. It does both
   * in one step, so that no revocation can fall between them.
   */
  watch(token: TokenIdentity, onRevoked: Watched["onRevoked"]): () => void {
    this.check(token);
    const watched = { token, onRevoked };
    this.#watched.add(watched);
    return () => void this.#watched.delete(watched);
  }

  check(token: TokenIdentity): void {
    const refusal = this.refusalOf(token);
    if (refusal !== undefined) throw refusal;
  }

  refusalOf(token: TokenIdentity): BrokerError | undefined {
    const reason = this.#index.size === 0 ? undefined : this.#index.reasonToRefuse(token, this.deps.clock.now());
    return reason === undefined ? undefined : tokenRevoked(reason);
  }

  /** While the store is away it refuses the request itself, and a subscription waits for it. */
  #lags(since: number): boolean {
    return (this.log.accessKnownAt < since || this.#loadedAtMisses !== this.#misses) && this.deps.store.isAvailable;
  }

  async #readChanges(since: number): Promise<void> {
    while (this.#lags(since)) {
      try {
        if (this.log.accessKnownAt < since) await this.log.catchUp();
        await this.refresh();
      } catch (error) {
        if (!hasCode(error, "UNAVAILABLE")) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  #onChange(change: AccessChange): void {
    this.#changesDuringLoad?.push(change);
    this.#apply(change);
    if (change.kind !== "revoke") return;
    const { user, tokenId } = targetOf(change.revocation.id);
    this.#endRevoked((token) => token.user === user || token.tokenId === tokenId);
  }

  #apply(change: AccessChange): void {
    if (change.kind === "revoke") this.#index.add(change.revocation, this.deps.clock.now());
    else if (change.kind === "lift") this.#index.delete(change.id);
  }

  #endRevoked(mayBeRevoked: (token: TokenIdentity) => boolean): void {
    for (const watched of this.#watched) {
      const refusal = mayBeRevoked(watched.token) ? this.refusalOf(watched.token) : undefined;
      if (refusal === undefined) continue;
      this.#watched.delete(watched);
      watched.onRevoked(refusal);
    }
  }

  async #load(): Promise<void> {
    const { store, clock } = this.deps;
    while (this.#loadedAtMisses !== this.#misses) {
      const misses = this.#misses;
      const index = new RevocationIndex();
      // A page may have been read before one of these was committed.
      const changes: AccessChange[] = [];
      this.#changesDuringLoad = changes;
      for (let after: string | undefined = ""; after !== undefined; ) {
        const now = clock.now();
        const page = await store.reads.revocations(after, ROWS_PER_READ, now);
        for (const revocation of page) index.add(revocation, now);
        after = page[ROWS_PER_READ - 1]?.id;
      }
      this.#index = index;
      for (const change of changes) this.#apply(change);
      this.#loadedAtMisses = misses;
      this.#endRevoked(() => true);
    }
  }
}
