import { readFileSync } from "node:fs";
import { stopping } from "../../model/errors.js";
import { type Caller, checkGrant } from "../../model/grants.js";
import { allowedAgainAt } from "../../rules/consumers/rate-limit.js";
import { isSelective } from "../../rules/consumers/unfinished.js";
import { logBytesOf } from "../../rules/publish/log-size.js";
import { checkLimit } from "../arguments.js";
import type { Consumers } from "../consumers/consumers.js";
import { heldStatesOf, waitingCountOf } from "../consumers/unfinished-work.js";
import type { BrokerDeps } from "../deps.js";
import { logAheadMs } from "../log/clock-watch.js";
import type { Log } from "../log/log.js";
import type { Presence } from "../presence/presence.js";
import { type CountedConsumer, countBacklogs, type ScheduledReads } from "./backlogs.js";
import { type RankingRequest, rankConsumers } from "./consumer-ranking.js";
import type { Counters } from "./counters.js";
import { SharedCount } from "./shared-count.js";

/** The statistics at one moment. Those that query the store are functions, and cost nothing unless called. */
export interface Stats extends Omit<Counters, "countPage" | "countAcks" | "countLease"> {
  at: number;
  startedAt: number;
  version: string;
  store: string;
  maxLogBytes: number;
  isReplicaBehind: boolean;
  connections: number;
  subscriptions: number;
  sizes(): Promise<Sizes>;
  /** `overdueMs` is how long the first schedule has been due, or 0. */
  schedules(): Promise<{ pending: number; overdueMs: number }>;
  logAheadMs(): Promise<number>;
  /** All of them, those with the most unreached and waiting messages first, and then in order of name. */
  consumers(): Promise<readonly MeasuredConsumer[]>;
  furthestBehind(first: number): Promise<MeasuredConsumer[]>;
}

export interface MeasuredConsumer extends CountedConsumer {
  oldestPendingAt: number | null;
  /** Whether it has work, and has used up its rate limit. */
  isRateLimited: boolean;
}

export interface Sizes {
  storageBytes: number;
  /** What `maxLogBytes` limits. */
  logBytes: number;
  messageCount: number;
  topicCount: number;
  consumerCount: number;
}

const VERSION: string = JSON.parse(readFileSync(new URL("../../../package.json", import.meta.url), "utf8")).version;

/** Reads the broker's statistics. Costly counts are cached, so frequent polling does not slow the broker. */
export class StatsReader {
  readonly #startedAt: number;
  readonly #sizes: SharedCount<Sizes>;
  readonly #consumers: SharedCount<MeasuredConsumer[]>;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly presence: Presence,
    private readonly consumers: Consumers,
  ) {
    this.#startedAt = deps.clock.now();
    this.#sizes = new SharedCount(() => this.#countSizes(), deps.report);
    this.#consumers = new SharedCount(() => this.#countConsumers(), deps.report);
  }

  stats(caller: Caller): Stats {
    checkGrant(caller, "monitor", "read the broker's statistics");
    const { clock, store, settings, counters } = this.deps;
    const { connections, listeners } = this.presence.counts;
    return {
      at: clock.now(),
      startedAt: this.#startedAt,
      version: VERSION,
      store: store.kind,
      maxLogBytes: settings.maxLogBytes,
      isReplicaBehind: store.replica?.isBehind ?? false,
      ...counters,
      connections,
      subscriptions: listeners,
      logAheadMs: () => logAheadMs(this.deps),
      sizes: () => this.#sizes.get(),
      schedules: async () => {
        const { pendingSchedules, schedulesDueAt } = await (await this.#nextReads()).scheduleTotals();
        const overdueMs = schedulesDueAt === null ? 0 : Math.max(clock.now() - schedulesDueAt, 0);
        return { pending: pendingSchedules, overdueMs };
      },
      consumers: () => this.#consumers.get(),
      furthestBehind: async (first) => {
        checkLimit(first, settings, "first");
        return (await this.#consumers.get()).slice(0, first).filter((consumer) => lagOf(consumer) > 0);
      },
    };
  }

  /** It needs the grants for listing consumers, and not `monitor`. */
  rankConsumers(caller: Caller, request: RankingRequest): Promise<CountedConsumer[]> {
    return rankConsumers(caller, request, this.deps.settings, () => this.#consumers.get());
  }

  readonly #nextReads: ScheduledReads = async () => {
    const { store } = this.deps;
    await this.log.scheduler.next();
    // A count may still be running when the broker closes. The Postgres store throws its own error for that.
    if (!store.isAvailable && store.peers === undefined) throw stopping();
    return store.reads;
  };

  async #countSizes(): Promise<Sizes> {
    const reads = await this.#nextReads();
    const [storageBytes, consumerCount, totals] = await Promise.all([
      reads.storageBytes(),
      reads.consumerCount(),
      reads.logTotals(),
    ]);
    return { storageBytes, logBytes: logBytesOf(totals), consumerCount, ...totals };
  }

  async #countConsumers(): Promise<MeasuredConsumer[]> {
    await this.log.catchUp();
    // The rows age during a long count, and by a later time their rate limits would seem to have room.
    const readAt = this.deps.clock.now();
    const measured: MeasuredConsumer[] = [];
    for (const consumer of await countBacklogs(this.#nextReads, this.log.head)) {
      const isIdle = consumer.backlog === 0 && heldStatesOf(consumer).length === 0;
      measured.push(
        isIdle ? { ...consumer, oldestPendingAt: null, isRateLimited: false } : await this.#measure(consumer, readAt),
      );
    }
    return measured.sort((a, b) => lagOf(b) - lagOf(a));
  }

  async #measure({ backlog: unfiltered, ...stored }: CountedConsumer, readAt: number): Promise<MeasuredConsumer> {
    const { consumers } = this;
    try {
      await this.#nextReads();
      // If every worker has died, nothing else ends their leases. A full disk must not cost the statistics.
      const row = (await consumers.upToTime(stored).catch(this.deps.report)) ?? stored;
      const isCounted = row.reached === stored.reached && (unfiltered === 0 || !isSelective(row));
      const backlog = isCounted ? unfiltered : await consumers.backlog(row);
      const oldestPendingAt = await consumers.oldestPendingAt(row);
      const isRateLimited = oldestPendingAt !== null && allowedAgainAt(row, readAt) !== null;
      return { ...row, backlog, oldestPendingAt, isRateLimited };
    } catch (error) {
      // If the broker closed meanwhile, this throws the error that says so.
      await this.#nextReads();
      throw error;
    }
  }
}

function lagOf(consumer: CountedConsumer): number {
  return consumer.backlog + waitingCountOf(consumer);
}
