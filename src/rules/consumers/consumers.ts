import { checkMayUseConsumer } from "../../model/consumers/access.js";
import { BrokerError, badInput, quote } from "../../model/errors.js";
import { type Caller, coversPattern } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { type Gap, joinGaps } from "../../model/position.js";
import { PatternSet } from "../../model/topics/topics.js";
import { type Command, consumerLock, oneByOne } from "../command.js";
import { type ConsumerRow, type ConsumerSettings, UNSETTLED_STATES } from "../ports/consumer-rows.js";
import type { Tx } from "../ports/tx.js";
import { ConsumerState } from "./consumer-state.js";
import { lapseDue } from "./lapse.js";
import { clearVoided } from "./voided-holds.js";

const DEFAULTS: Omit<ConsumerSettings, "topics" | "user" | "promiscuous"> = {
  filterText: null,
  unackedOnly: false,
  ordering: "NONE",
  ackTimeoutMs: 30_000,
  maxAttempts: 10,
  backoffMs: [1000, 5000, 30_000, 120_000, 600_000],
  maxInFlight: 1000,
  deleteWhenIdleMs: null,
};

/** Where a consumer is put. */
export interface Placement {
  id: number;
  /** See `Position.lastRemovalSeen`. */
  lastRemovalSeen: number;
  gap: Gap | null;
  /** A random number. */
  epoch: number;
}

export interface PutConsumerRequest {
  consumer: string;
  changes: Partial<Omit<ConsumerSettings, "user">>;
  caller: Caller;
  /** These two apply only if it is new. */
  placement: Placement;
  maxConsumersPerUser: number;
  /** "keep" changes nothing in a consumer that exists, and refuses one that has other topics. */
  ifExists: "change" | "keep";
}

/** Null if it has only ended some of the leases that ran out, and must be run again. */
export const putConsumer: Command<PutConsumerRequest, ConsumerRow | null> = oneByOne(
  consumerLock,
  async (tx, request, now) => {
    const stored = await tx.consumer(request.consumer);
    const consumer = stored ?? newConsumer(request, now);
    checkMayUseConsumer(request.caller, consumer);
    if (stored === undefined) await checkRoomForConsumer(tx, request);
    if (request.ifExists === "keep") checkSameTopics(consumer, request.changes.topics ?? []);
    const settings = request.ifExists === "keep" ? consumer.settings : { ...consumer.settings, ...request.changes };
    checkMayUseConsumer(request.caller, { name: consumer.name, settings });
    if (stored === undefined || settings.topics !== consumer.settings.topics) await tx.excludeCleanup();
    const state = new ConsumerState(tx, consumer);
    // A lease that has run out is judged by the settings of its time, whether or not anyone has looked since.
    const isLapsing = await lapseDue(state, now);
    if (!isLapsing) consumer.settings = settings;
    state.update({ lastUsedAt: now });
    await state.save();
    return isLapsing ? null : consumer;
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
  const { consumer: name, changes, caller, placement } = request;
  if (changes.topics === undefined) throw badInput(`The consumer ${quote(name)} is new, so it needs topics.`);
  // Under subscribeOwn alone it is narrowed, as a subscription would be. With a topic that the caller may read whole,
  // that would pass over other users' messages there unasked, so such a mix is left to be refused.
  const promiscuous = changes.topics.some((pattern) => coversPattern(caller, "subscribe", pattern));
  return {
    name,
    settings: { ...DEFAULTS, promiscuous, ...changes, topics: changes.topics, user: caller.user },
    createdAt: now,
    lastPolledAt: null,
    lastUsedAt: now,
    lastLease: 0,
    heldSince: 0,
    lastGap: placement.gap,
    counts: { leased: 0, delayed: 0, ready: 0, parked: 0, blocked: 0, dead: 0 },
    ...placedAt(placement),
  };
}

type Placed = Pick<
  ConsumerRow,
  "reached" | "lastRemovalSeen" | "reviewed" | "epoch" | "nextDueAt" | "hasUnreportedGap"
>;

function placedAt({ id: reached, lastRemovalSeen, epoch, gap }: Placement): Placed {
  return { reached, lastRemovalSeen, reviewed: 0, epoch, nextDueAt: null, hasUnreportedGap: gap !== null };
}

function checkSameTopics({ name, settings }: ConsumerRow, topics: readonly string[]): void {
  const list = (patterns: readonly string[]): string => new PatternSet(patterns).patterns.join(" ");
  if (list(settings.topics) === list(topics)) return;
  throw new BrokerError(
    "CONFLICT",
    `The consumer ${quote(name)} exists with the topics ${quote(list(settings.topics))}. ` +
      "Leave topics out, choose another name, or change it with putConsumer.",
  );
}

/** Voids its leases and retries. Dead letters that it will not come to again are kept. Null as for `putConsumer`. */
export const seekConsumer: Command<{ consumer: string; caller: Caller; placement: Placement }, ConsumerRow | null> =
  oneByOne(consumerLock, async (tx, { consumer: name, caller, placement }, now) => {
    const state = await ConsumerState.open(tx, name, caller);
    // A last attempt that has run out is a dead letter, whether or not anyone has looked since.
    if (await lapseDue(state, now)) {
      await state.save();
      return null;
    }
    // With this epoch it has been moved already, by an earlier step.
    if (state.consumer.epoch !== placement.epoch) {
      await tx.excludeCleanup();
      state.update({ ...placedAt(placement), lastGap: placement.gap ?? state.consumer.lastGap, lastUsedAt: now });
      state.update({ clearing: { keepsDeadThrough: placement.id } });
    }
    const isClearing = await clearVoided(state);
    await state.save();
    return isClearing ? null : state.consumer;
  });

/** With more than this, a consumer's holds are deleted in steps before it is. */
const MAX_HOLDS_DELETED_AT_ONCE = 10_000;

/**
 * Returns whether it was deleted, or null if it must be run again. With `onlyIfIdle`, a lease that is still running
 * counts as use.
 */
export const deleteConsumer: Command<{ consumer: string; caller: Caller; onlyIfIdle: boolean }, boolean | null> =
  oneByOne(consumerLock, async (tx, { consumer: name, caller, onlyIfIdle }, now) => {
    const consumer = await tx.consumer(name);
    if (consumer === undefined) return false;
    checkMayUseConsumer(caller, consumer);
    if (onlyIfIdle) {
      const { deleteWhenIdleMs } = consumer.settings;
      if (deleteWhenIdleMs === null || consumer.lastUsedAt + deleteWhenIdleMs > now) return false;
      const state = new ConsumerState(tx, consumer);
      await lapseDue(state, now);
      await state.save();
      if (consumer.counts.leased > 0) return false;
    }
    if (Object.values(consumer.counts).reduce((sum, count) => sum + count) > MAX_HOLDS_DELETED_AT_ONCE) {
      await shedHolds(new ConsumerState(tx, consumer));
      return null;
    }
    await tx.deleteConsumer(name);
    return true;
  });

/** It is first moved back before all its holds, so that a deletion which is never finished loses no message. */
async function shedHolds(state: ConsumerState): Promise<void> {
  const { tx, consumer } = state;
  if (consumer.clearing?.keepsDeadThrough !== 0) {
    const [first] = await tx.holdsIn(consumer.name, [...UNSETTLED_STATES, "dead"], 0, 1);
    const reached = Math.min(consumer.reached, (first?.messageId ?? Number.POSITIVE_INFINITY) - 1);
    state.update({ reached, epoch: consumer.epoch + 1, nextDueAt: null, clearing: { keepsDeadThrough: 0 } });
  }
  await clearVoided(state);
  await state.save();
}

/** Notes that a worker is waiting on it. */
export const touchConsumer: Command<{ consumer: string }, void> = oneByOne(consumerLock, async (tx, input, now) => {
  const consumer = await tx.consumer(input.consumer);
  if (consumer !== undefined) await tx.saveConsumer({ ...consumer, lastUsedAt: now });
});

/** Makes a gap news again, since the worker that was to be told of it has gone. */
export const reportGapAgain: Command<{ consumer: string; epoch: number; gap: Gap }, void> = oneByOne(
  consumerLock,
  async (tx, { consumer: name, epoch, gap }) => {
    const consumer = await tx.consumer(name);
    if (consumer?.epoch !== epoch) return;
    await tx.saveConsumer({ ...consumer, lastGap: joinGaps(gap, consumer.lastGap), hasUnreportedGap: true });
  },
);
