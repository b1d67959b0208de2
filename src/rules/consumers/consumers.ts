import { checkMayUseConsumer } from "../../model/consumers/access.js";
import { BrokerError, badInput, quote } from "../../model/errors.js";
import { type Caller, coversPattern } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { type Gap, joinGaps, type Start } from "../../model/position.js";
import { PatternSet } from "../../model/topics/topics.js";
import { type Command, consumerLock, oneByOne } from "../command.js";
import { type ConsumerRow, type ConsumerSettings, UNSETTLED_STATES } from "../ports/consumer-rows.js";
import type { Tx } from "../ports/tx.js";
import { ConsumerState } from "./consumer-state.js";
import { noteDeletedConsumer } from "./dropped-jobs.js";
import { allowsCompactLeases } from "./leasing/compact-leases.js";
import { changeRateLimit } from "./rate-limit.js";
import { clearVoided, expireDue } from "./review.js";
import { skippedAfterSeek } from "./skipped.js";

export const DEFAULTS: Omit<ConsumerSettings, "topics" | "user" | "promiscuous"> = {
  filterText: null,
  unackedOnly: false,
  ordering: "NONE",
  ackTimeoutMs: 30_000,
  maxAttempts: 10,
  backoffMs: [1000, 5000, 30_000, 120_000, 600_000],
  maxInFlight: 1000,
  deleteWhenIdleMs: null,
  rateLimit: null,
  paused: false,
};

/** The position of a new consumer, or of one after a seek. */
export interface ConsumerStart extends Start {
  /** Random. Changing it invalidates the consumer's earlier receipts. */
  epoch: number;
}

export interface PutConsumerRequest {
  consumer: string;
  changes: Partial<Omit<ConsumerSettings, "user">>;
  caller: Caller;
  /** These three apply only if it is new. */
  start: ConsumerStart;
  maxConsumersPerUser: number;
  /** The broker's limit, which caps the default. */
  maxInFlight: number;
  /** "keep" changes nothing in a consumer that exists, and refuses one that has other topics. */
  ifExists: "change" | "keep";
  mustExist?: boolean;
}

/** Returns null if there were too many expired leases for one step. The caller then runs it again. */
export const putConsumer: Command<PutConsumerRequest, ConsumerRow | null> = oneByOne(
  consumerLock,
  async (tx, request, now) => {
    const stored = await tx.consumer(request.consumer);
    const consumer = stored ?? newConsumer(request, now);
    checkMayUseConsumer(request.caller, consumer);
    if (stored === undefined) {
      await checkRoomForConsumer(tx, request);
      const { lostThrough } = await tx.logState();
      // Like a reader, it is told of a loss only if it goes on from a position that it had before.
      if (Math.max(consumer.reached, consumer.lastRemovalSeen) >= lostThrough) consumer.lossSeen = lostThrough;
    }
    if (request.ifExists === "keep") checkSameTopics(consumer, request.changes.topics ?? []);
    const settings = request.ifExists === "keep" ? consumer.settings : { ...consumer.settings, ...request.changes };
    checkMayUseConsumer(request.caller, { name: consumer.name, settings });
    const setsTopics = stored === undefined || settings.topics !== consumer.settings.topics;
    if (setsTopics) await tx.excludeCleanup();
    const state = new ConsumerState(tx, consumer);
    // Expire leases before changing the settings, so that the outcome does not depend on when a worker last pulled.
    const hasMoreDue = await expireDue(state, now);
    if (!hasMoreDue) {
      changeRateLimit(state, settings.rateLimit, now);
      consumer.settings = settings;
      if (!allowsCompactLeases(consumer)) await state.splitLeases();
      if (setsTopics) await tx.saveConsumerPatterns(consumer.name, [...new Set(settings.topics)]);
    }
    state.update({ lastUsedAt: now });
    await state.save();
    return hasMoreDue ? null : consumer;
  },
);

async function checkRoomForConsumer(tx: Tx, request: PutConsumerRequest): Promise<void> {
  const { user } = request.caller;
  const count = user === null ? 0 : await tx.countConsumersOf(user);
  if (count < request.maxConsumersPerUser) return;
  const advice = "Delete some, or give them deleteWhenIdle.";
  throw limitExceeded(request, "maxConsumersPerUser", `The user has made ${count} consumers`, advice);
}

function newConsumer(request: PutConsumerRequest, now: number): ConsumerRow {
  const { consumer: name, changes, caller, start } = request;
  if (request.mustExist) throw new BrokerError("NOT_FOUND", `There is no consumer ${quote(name)}.`);
  if (changes.topics === undefined) throw badInput(`The consumer ${quote(name)} is new, so it needs topics.`);
  const promiscuous = isPromiscuousByDefault(caller, changes.topics);
  const maxInFlight = Math.min(DEFAULTS.maxInFlight, request.maxInFlight);
  return {
    name,
    settings: { ...DEFAULTS, maxInFlight, promiscuous, ...changes, topics: changes.topics, user: caller.user },
    createdAt: now,
    lastPolledAt: null,
    lastUsedAt: now,
    lastLease: 0,
    heldSince: 0,
    skipped: [[0, start.id]],
    lastGap: start.gap,
    toldThrough: start.id,
    counts: { leased: 0, delayed: 0, ready: 0, parked: 0, blocked: 0, dead: 0 },
    ...fieldsAt(start),
  };
}

/**
 * With only subscribeOwn, a consumer defaults to the user's own messages, as a subscription does. If the caller may
 * read any of its topics in full, that default would silently skip other users' messages there. So it stays
 * promiscuous, and the access check refuses a mix of the two.
 */
export function isPromiscuousByDefault(caller: Caller, topics: readonly string[]): boolean {
  return topics.some((pattern) => coversPattern(caller, "subscribe", pattern));
}

type StartFields = Pick<
  ConsumerRow,
  "reached" | "lastRemovalSeen" | "reviewed" | "epoch" | "nextDueAt" | "hasUnreportedGap"
>;

function fieldsAt({ id: reached, lastRemovalSeen, epoch, gap }: ConsumerStart): StartFields {
  return { reached, lastRemovalSeen, reviewed: 0, epoch, nextDueAt: null, hasUnreportedGap: gap !== null };
}

export function checkSameTopics({ name, settings }: ConsumerRow, topics: readonly string[]): void {
  const list = (patterns: readonly string[]): string => new PatternSet(patterns).patterns.join(" ");
  if (list(settings.topics) === list(topics)) return;
  throw new BrokerError(
    "CONFLICT",
    `The consumer ${quote(name)} exists with the topics ${quote(list(settings.topics))}. ` +
      "Leave topics out, choose another name, or change it with putConsumer.",
  );
}

/**
 * Moves a consumer, voiding its leases, retries and last gap. Dead letters before the new position are kept. Returns
 * null if it must be run again.
 */
export const seekConsumer: Command<{ consumer: string; caller: Caller; start: ConsumerStart }, ConsumerRow | null> =
  oneByOne(consumerLock, async (tx, { consumer: name, caller, start }, now) => {
    const state = await ConsumerState.open(tx, name, caller);
    // Expire leases first, so that a last attempt that has run out becomes a dead letter and is not voided.
    if (await expireDue(state, now)) {
      await state.save();
      return null;
    }
    // If the epoch matches, an earlier step of this seek has already moved the consumer.
    if (state.consumer.epoch !== start.epoch) {
      await tx.excludeCleanup();
      state.update({ skipped: await skippedAfterSeek(state, start.id) });
      const { head } = await tx.logState();
      state.update({ ...fieldsAt(start), lastGap: start.gap, toldThrough: head, lastUsedAt: now });
      state.update({ clearing: { keepsDeadThrough: start.id } });
    }
    const isClearing = await clearVoided(state);
    await state.save();
    return isClearing ? null : state.consumer;
  });

/** With more than this, a consumer's holds are deleted in steps before it is. */
const MAX_HOLDS_DELETED_AT_ONCE = 10_000;

/**
 * Returns whether it was deleted, or null if it must be run again. With `onlyIfIdle`, a lease that is still running
 * counts as use, and so does a pause.
 */
export const deleteConsumer: Command<{ consumer: string; caller: Caller; onlyIfIdle: boolean }, boolean | null> =
  oneByOne(consumerLock, async (tx, { consumer: name, caller, onlyIfIdle }, now) => {
    const consumer = await tx.consumer(name);
    if (consumer === undefined) return false;
    checkMayUseConsumer(caller, consumer);
    if (onlyIfIdle) {
      const { deleteWhenIdleMs, paused } = consumer.settings;
      if (paused || deleteWhenIdleMs === null || consumer.lastUsedAt + deleteWhenIdleMs > now) return false;
      const state = new ConsumerState(tx, consumer);
      await expireDue(state, now);
      await state.save();
      if (consumer.counts.leased > 0) return false;
    }
    // A deletion in steps is counted at the first.
    if (consumer.clearing?.keepsDeadThrough !== 0) noteDeletedConsumer(tx, consumer);
    if (Object.values(consumer.counts).reduce((sum, count) => sum + count) > MAX_HOLDS_DELETED_AT_ONCE) {
      await deleteSomeHolds(new ConsumerState(tx, consumer));
      return null;
    }
    await tx.deleteConsumer(name);
    return true;
  });

/** Moves the consumer back before its first hold, so that no message is lost if the deletion is never finished. */
async function deleteSomeHolds(state: ConsumerState): Promise<void> {
  const { tx, consumer } = state;
  if (consumer.clearing?.keepsDeadThrough !== 0) {
    await state.splitLeases();
    const [first] = await tx.holdsIn(consumer.name, [...UNSETTLED_STATES, "dead"], 0, 1);
    const reached = Math.min(consumer.reached, (first?.messageId ?? Number.POSITIVE_INFINITY) - 1);
    state.update({ reached, epoch: consumer.epoch + 1, nextDueAt: null, clearing: { keepsDeadThrough: 0 } });
  }
  await clearVoided(state);
  await state.save();
}

/** Marks the consumer as in use, so that `deleteWhenIdle` spares it while a worker waits. */
export const touchConsumer: Command<{ consumer: string }, void> = oneByOne(consumerLock, async (tx, input, now) => {
  const consumer = await tx.consumer(input.consumer);
  if (consumer !== undefined) await tx.saveConsumer({ ...consumer, lastUsedAt: now });
});

/** Marks a gap as unreported again, because the worker that it was handed to left before receiving it. */
export const reportGapAgain: Command<{ consumer: string; epoch: number; gap: Gap }, void> = oneByOne(
  consumerLock,
  async (tx, { consumer: name, epoch, gap }) => {
    const consumer = await tx.consumer(name);
    if (consumer?.epoch !== epoch) return;
    await tx.saveConsumer({ ...consumer, lastGap: joinGaps(gap, consumer.lastGap), hasUnreportedGap: true });
  },
);
