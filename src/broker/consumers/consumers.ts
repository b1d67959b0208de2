import { randomInt } from "node:crypto";
import {
  checkGrantedName,
  checkMayListConsumers,
  checkMayUseConsumer,
  checkWorkGrant,
  mayUseConsumer,
} from "../../model/consumers/access.js";
import { BrokerError, badInput, hasCode, quote } from "../../model/errors.js";
import { type Caller, isGranted } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { isTooShortForId, OLDEST, parsePosition, type Start } from "../../model/position.js";
import { checkConsumerName, PatternSet } from "../../model/topics/topics.js";
import { type ConsumerStart, checkSameTopics } from "../../rules/consumers/consumers.js";
import { readHoldsIn } from "../../rules/consumers/leasing/compact-leases.js";
import { hasHolds } from "../../rules/consumers/unfinished.js";
import { type ConsumerRow, UNSETTLED_STATES } from "../../rules/ports/consumer-rows.js";
import type { RemovalState } from "../../rules/ports/retention-rows.js";
import { authorizeWork, withAllowedConsumers, withConsumerAccess } from "../access/consumer-access.js";
import { checkLimit, namedWith } from "../arguments.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import { type ConsumerInput, toChanges } from "./consumer-input.js";
import { previewSeek, type SeekPreview } from "./seek-preview.js";
import { UnfinishedWork } from "./unfinished-work.js";
import type { WaitQueues } from "./wait-queues.js";

export interface SeekRequest {
  name: string;
  lastMessageId?: string | null;
  since?: number | null;
}

const CONSUMERS_PER_READ = 100;

/** Creates, changes and inspects consumers. `Deliveries` hands out their messages. */
export class Consumers {
  readonly #work: UnfinishedWork;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly waitQueues: WaitQueues,
  ) {
    this.#work = new UnfinishedWork(deps, log);
  }

  /** Creates a consumer, or changes the settings given. With "keep", one that exists must have the same topics. */
  async put(
    caller: Caller,
    input: ConsumerInput,
    ifExists: "change" | "keep" = "change",
    mustExist = false,
  ): Promise<ConsumerRow> {
    const { store, clock, settings } = this.deps;
    const toWorkOn = ifExists === "keep" && isGranted(caller, "work", input.name) && !caller.grants.admin;
    const existing = toWorkOn ? await this.get(caller, input.name) : undefined;
    if (existing !== undefined) {
      checkSameTopics(existing, toChanges(input, settings).topics ?? []);
      return existing;
    }
    checkGrantedName(caller, input.name);
    const changes = toChanges(input, settings);
    const atHead = async (): Promise<ConsumerStart> =>
      withNewEpoch({ id: await this.log.now(), lastRemovalSeen: 0, gap: null });
    // An existing consumer ignores `lastMessageId`, even a value that would be refused for a new one.
    const unlessItExists = async (error: unknown): Promise<ConsumerStart> => {
      if (hasCode(error, "BAD_USER_INPUT") && (await store.reads.consumer(input.name)) !== undefined) return atHead();
      throw error;
    };
    const start = await (input.lastMessageId == null ? atHead() : this.#locate(input).catch(unlessItExists));
    const request = {
      consumer: input.name,
      changes,
      start,
      ifExists,
      mustExist,
      maxConsumersPerUser: settings.maxConsumersPerUser,
      maxInFlight: settings.maxInFlight,
    };
    const now = clock.now();
    let consumer: ConsumerRow | null = null;
    const put = (allowed: Caller): Promise<ConsumerRow | null> =>
      store.run("putConsumer", { ...request, caller: allowed }, now);
    while (consumer === null) consumer = await withConsumerAccess(this.deps, caller, input.name, put, changes.topics);
    if (ifExists === "change" || consumer.createdAt === now) this.deps.audit(caller, "putConsumer", input.name);
    this.waitQueues.changed(input.name);
    return consumer;
  }

  async seek(caller: Caller, request: SeekRequest): Promise<ConsumerRow> {
    const { store, clock } = this.deps;
    checkSeek(caller, request);
    const topics = (await store.reads.consumer(request.name))?.settings.topics;
    const start = await this.#locate(request, topics);
    const now = clock.now();
    let consumer: ConsumerRow | null = null;
    const move = (allowed: Caller): Promise<ConsumerRow | null> =>
      store.run("seekConsumer", { consumer: request.name, caller: allowed, start }, now);
    while (consumer === null) consumer = await withConsumerAccess(this.deps, caller, request.name, move);
    this.deps.audit(caller, "seekConsumer", request.name);
    this.waitQueues.changed(request.name);
    return consumer;
  }

  async previewSeek(caller: Caller, request: SeekRequest): Promise<SeekPreview> {
    checkSeek(caller, request);
    const consumer = await this.get(caller, request.name);
    if (consumer === undefined) throw new BrokerError("NOT_FOUND", `There is no consumer ${quote(request.name)}.`);
    checkMayUseConsumer(await withAllowedConsumers(caller, [consumer]), consumer);
    return previewSeek(this.deps, this.log, consumer, (await this.#locate(request)).id);
  }

  /** False if there was none. */
  async delete(caller: Caller, name: string, onlyIfIdle = false): Promise<boolean> {
    const { store, clock } = this.deps;
    checkGrantedName(caller, name);
    const remove = (allowed: Caller): Promise<boolean | null> =>
      store.run("deleteConsumer", { consumer: name, caller: allowed, onlyIfIdle }, clock.now());
    let wasDeleted: boolean | null = null;
    while (wasDeleted === null) wasDeleted = await withConsumerAccess(this.deps, caller, name, remove);
    if (wasDeleted && !onlyIfIdle) this.deps.audit(caller, "deleteConsumer", name);
    if (wasDeleted) this.waitQueues.changed(name);
    return wasDeleted;
  }

  /** A worker may ask too, since it must know how long a lease lasts. The messages in it have their own checks. */
  async get(caller: Caller, name: string): Promise<ConsumerRow | undefined> {
    checkConsumerName(name);
    checkWorkGrant(caller, name);
    const { reads } = this.deps.store;
    const [consumer, removals] = await Promise.all([reads.consumer(name), reads.removalState()]);
    if (consumer !== undefined) await authorizeWork(caller, consumer);
    return this.upToDate(consumer, removals);
  }

  /** Those that the caller may use, in order of name. */
  async list(
    caller: Caller,
    first: number,
    after: string | null | undefined,
    contains?: string | null,
  ): Promise<ConsumerRow[]> {
    const { store, settings } = this.deps;
    if (after) checkConsumerName(after);
    checkMayListConsumers(caller);
    const stored = await this.#findUsable(caller, after ?? "", checkLimit(first, settings, "first"), contains);
    const removals = await store.reads.removalState();
    const consumers = await Promise.all(stored.map((consumer) => this.upToDate(consumer, removals)));
    return consumers.filter((consumer) => consumer !== undefined);
  }

  /** Every message of the consumer's up to here is acked or dead. */
  async settledThrough(consumer: ConsumerRow): Promise<number> {
    const { reached } = consumer;
    const [first] = await readHoldsIn(this.deps.store.reads, consumer, UNSETTLED_STATES, OLDEST, 1);
    return Math.min(reached, first === undefined ? reached : first.messageId - 1);
  }

  /** Rows from `stats` have it already. */
  async backlog(consumer: ConsumerRow & { backlog?: number }): Promise<number> {
    return consumer.backlog ?? this.#work.backlog(consumer);
  }

  /** Rows from `stats` have it already. */
  async oldestPendingAt(consumer: ConsumerRow & { oldestPendingAt?: number | null }): Promise<number | null> {
    return consumer.oldestPendingAt === undefined ? this.#work.oldestPendingAt(consumer) : consumer.oldestPendingAt;
  }

  /** Like `upToDate`, but it writes only if a lease or a delay has ended, or a seek is unfinished. */
  upToTime(consumer: ConsumerRow | undefined): Promise<ConsumerRow | undefined> {
    return this.upToDate(consumer, { lastRemoval: 0 });
  }

  /** Applies expired leases and removed messages to the consumer, so that the returned row is accurate. */
  async upToDate(
    consumer: ConsumerRow | undefined,
    { lastRemoval }: Pick<RemovalState, "lastRemoval">,
  ): Promise<ConsumerRow | undefined> {
    const { store, clock } = this.deps;
    const now = clock.now();
    if (consumer === undefined) return undefined;
    const isDue = (consumer.nextDueAt ?? Infinity) <= now || consumer.clearing !== undefined;
    if (!isDue && consumer.reviewed >= lastRemoval) return consumer;
    while (await store.run("reviewConsumer", { consumer: consumer.name }, now));
    if (consumer.reviewed < lastRemoval && hasHolds(consumer)) this.waitQueues.wake(consumer.name);
    return store.reads.consumer(consumer.name);
  }

  /** The stored rows that the caller may use, a few at a time, in order of name. */
  async *usableBy(caller: Caller, after: string, contains?: string | null): AsyncGenerator<ConsumerRow[]> {
    for (let from: string | undefined = after; from !== undefined; ) {
      await this.log.scheduler.next();
      const rows: ConsumerRow[] = await this.deps.store.reads.consumersAfter(from, CONSUMERS_PER_READ);
      const named = namedWith(contains, rows);
      const allowed = await withAllowedConsumers(caller, named);
      yield named.filter((consumer) => mayUseConsumer(allowed, consumer));
      from = rows[CONSUMERS_PER_READ - 1]?.name;
    }
  }

  async #findUsable(caller: Caller, after: string, limit: number, contains?: string | null): Promise<ConsumerRow[]> {
    const usable: ConsumerRow[] = [];
    for await (const rows of this.usableBy(caller, after, contains)) {
      usable.push(...rows);
      const bytes = usable.slice(0, limit).reduce((sum, consumer) => sum + selectionBytes(consumer), 0);
      if (bytes > this.deps.settings.maxResultBytes) {
        const finding = "The consumers' topics and filters have too many bytes";
        throw limitExceeded(this.deps.settings, "maxResultBytes", finding, "Ask for fewer at a time.");
      }
      if (usable.length >= limit) break;
    }
    return usable.slice(0, limit);
  }

  /** `since` skips to the first message that still exists, so removed messages on `topics` are reported as a gap. */
  async #locate({ lastMessageId, since = null }: SeekRequest, topics?: readonly string[]): Promise<ConsumerStart> {
    const reader = topics && { patterns: new PatternSet(topics), end: Number.POSITIVE_INFINITY };
    const text = lastMessageId != null && (await this.#isNoLogsId(lastMessageId)) ? String(OLDEST) : lastMessageId;
    return withNewEpoch(await this.log.locate(await this.log.requested(text, since), since, reader));
  }

  /** Such a number is below every message, and is no sign that a log was replaced. */
  async #isNoLogsId(text: string): Promise<boolean> {
    const { id } = parsePosition(text, "lastMessageId");
    return isTooShortForId(id) && !isTooShortForId(this.log.head) && !(await this.log.hasPosition(text));
  }
}

function checkSeek(caller: Caller, { name, lastMessageId, since }: SeekRequest): void {
  checkGrantedName(caller, name);
  if (lastMessageId != null || since != null) return;
  throw badInput('Say where to move the consumer: give lastMessageId ("0" for the oldest message), or since.');
}

function selectionBytes({ settings: { topics, filterText } }: ConsumerRow): number {
  return topics.reduce((sum, pattern) => sum + pattern.length, filterText?.length ?? 0);
}

function withNewEpoch(start: Start): ConsumerStart {
  return { ...start, epoch: randomInt(2 ** 48 - 1) };
}
