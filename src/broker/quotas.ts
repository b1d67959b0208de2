import { LRUCache } from "lru-cache";
import { BrokerError, quote } from "../model/errors.js";
import { limitExceeded } from "../model/limits.js";
import type { Draft } from "../rules/publish/draft.js";
import { hasMemoryLimit, memoryForClients } from "../runtime/memory-limit.js";
import type { BrokerDeps } from "./deps.js";

type OpenLimit = "maxConnectionsPerUser" | "maxOperationsPerUser";
type Rate = "maxPublishRate" | "maxPublishByteRate";

const NOUNS: Record<OpenLimit, string> = {
  maxConnectionsPerUser: "connections",
  maxOperationsPerUser: "subscriptions and waits",
};
/** About what each takes while it is idle. */
const BYTES_EACH: Record<OpenLimit, number> = { maxConnectionsPerUser: 16 * 1024, maxOperationsPerUser: 8 * 1024 };
/** Evicting a user is harmless: they restart with a full allowance, as they would after a quiet second. */
const MAX_RATED_USERS = 100_000;

const nothing = (): void => undefined;

/** Per-user limits within this process. Without tokens there are no users, so only the memory limit applies. */
export class Quotas {
  readonly #openCounts: Record<OpenLimit, Map<string, number>> = {
    maxConnectionsPerUser: new Map(),
    maxOperationsPerUser: new Map(),
  };
  readonly #allowances = new LRUCache<string, Record<Rate | "at", number>>({
    maxSize: MAX_RATED_USERS,
    sizeCalculation: () => 1,
  });

  #openBytes = 0;

  constructor(private readonly deps: BrokerDeps) {}

  /** Counts one more connection or operation, or throws at the limit. Call the result once to release it. */
  acquire(user: string | null, limit: OpenLimit): () => void {
    if (!hasMemoryLimit()) return this.#acquireFor(user, limit);
    const bytes = BYTES_EACH[limit];
    if (this.#openBytes + bytes > memoryForClients()) throw noMemoryFor(limit);
    const release = this.#acquireFor(user, limit);
    this.#openBytes += bytes;
    return () => {
      this.#openBytes -= bytes;
      release();
    };
  }

  #acquireFor(user: string | null, limit: OpenLimit): () => void {
    if (user === null) return nothing;
    const { settings } = this.deps;
    const counts = this.#openCounts[limit];
    const count = counts.get(user) ?? 0;
    if (count >= settings[limit]) {
      throw limitExceeded(settings, limit, `The user has ${count} ${NOUNS[limit]} open`, "Close some.");
    }
    counts.set(user, count + 1);
    return () => {
      const left = (counts.get(user) as number) - 1;
      if (left === 0) counts.delete(user);
      else counts.set(user, left);
    };
  }

  /**
   * A token bucket for each user, which holds one second's worth. A larger batch is accepted when the bucket is full,
   * and leaves it in debt, if it `mayOverdraw`. Call the result to take the spending back.
   */
  spendOnPublish(
    user: string | null,
    drafts: readonly Pick<Draft, "bytes">[],
    { mayOverdraw } = { mayOverdraw: true },
  ): () => void {
    const { settings, clock } = this.deps;
    const { maxPublishRate, maxPublishByteRate } = settings;
    if (user === null || maxPublishRate + maxPublishByteRate === 0) return nothing;
    const now = clock.now();
    const allowance = this.#allowances.get(user) ?? { maxPublishRate, maxPublishByteRate, at: now };
    const seconds = Math.max(now - allowance.at, 0) / 1000;
    const costs: [Rate, number][] = [
      ["maxPublishRate", drafts.length],
      ["maxPublishByteRate", drafts.reduce((sum, draft) => sum + draft.bytes, 0)],
    ];
    const limited = costs.filter(([rate]) => settings[rate] > 0);
    allowance.at = now;
    for (const [rate] of limited)
      allowance[rate] = Math.min(allowance[rate] + seconds * settings[rate], settings[rate]);
    this.#allowances.set(user, allowance);
    for (const [rate, cost] of limited) {
      const lacking = (mayOverdraw ? Math.min(cost, settings[rate]) : cost) - allowance[rate];
      if (lacking > 0) throw this.#tooFast(user, rate, Math.ceil((1000 * lacking) / settings[rate]));
    }
    for (const [rate, cost] of limited) allowance[rate] -= cost;
    return () => {
      for (const [rate, cost] of limited) allowance[rate] += cost;
    };
  }

  #tooFast(user: string, rate: Rate, retryAfterMs: number): BrokerError {
    const finding = `${quote(user)} is publishing too many ${rate === "maxPublishRate" ? "messages" : "bytes"} a second`;
    const advice = `Nothing was stored. Try again in ${retryAfterMs} ms.`;
    return limitExceeded(this.deps.settings, rate, finding, advice, { retryAfterMs });
  }
}

function noMemoryFor(limit: OpenLimit): BrokerError {
  const message = `The broker has no memory for more ${NOUNS[limit]} (--memory-limit). Try again later.`;
  return new BrokerError("UNAVAILABLE", message, { details: { limit: "--memory-limit" } });
}
