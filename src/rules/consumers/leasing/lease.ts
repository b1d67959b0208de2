import { checkMayWork } from "../../../model/consumers/access.js";
import type { Lease } from "../../../model/consumers/receipt.js";
import type { Message } from "../../../model/message.js";
import type { Gap } from "../../../model/position.js";
import { type Command, consumerLock, oneByOne } from "../../command.js";
import { ConsumerState } from "../consumer-state.js";
import { allowance, allowedAgainAt, correctFutureDeliveries, countDeliveries } from "../rate-limit.js";
import { noteLogLoss } from "../removed-messages.js";
import { expireDue } from "../review.js";
import { allowsCompactLeases } from "./compact-leases.js";
import { type Ending, LeaseBuilder, type LeaseRequest } from "./lease-builder.js";
import { allowPassingOver, type PassingOver } from "./passing-over.js";

export interface Leased {
  lease: Lease;
  endsAt: number;
  messages: Message[];
  /** One for each message. */
  attempts: number[];
  gap: Gap | null;
  ending: Ending;
  /** Whether a suspect went out or was dropped, after which a connection whose work was withheld may have some. */
  hasMovedSuspect: boolean;
  /** Whether it is paused or at its rate limit, so that a new message is no reason to try again. */
  isHeldBack: boolean;
  /** Given if it found only messages that the consumer turns down, since more of those are likely to follow. */
  passingOver: PassingOver | null;
  /** What a waiting caller watches for: messages on `topics` after `head`, and the time `nextDueAt`. */
  topics: readonly string[];
  head: number;
  nextDueAt: number | null;
  deleteWhenIdleMs: number | null;
}

/** Empty pulls update `lastPolledAt` at most this often, since each update costs a sync. */
const POLL_RECORD_MS = 1000;

/** Leases due retries first, and then new messages. */
export const lease: Command<LeaseRequest, Leased> = oneByOne(consumerLock, async (tx, request, now) => {
  const [state, log] = await Promise.all([
    ConsumerState.open(tx, request.consumer, request.caller, checkMayWork),
    tx.logState(),
  ]);
  const { consumer } = state;
  const { head } = log;
  noteLogLoss(state, log);
  const hasMoreDue = await expireDue(state, now);
  if (!allowsCompactLeases(consumer)) await state.splitLeases();
  const { suspectCount } = consumer;
  correctFutureDeliveries(state, now);
  const builder = new LeaseBuilder(state, request, now);
  const ending = hasMoreDue ? "unfinished" : await builder.fill(head);

  const { messages, attempts, leaseNumber, endsAt } = builder;
  const reportsGap = consumer.hasUnreportedGap && (messages.length > 0 || request.acceptsGapAlone);
  if (reportsGap) state.update({ hasUnreportedGap: false });
  if (messages.length > 0) state.update({ lastLease: leaseNumber });
  countDeliveries(state, messages.length, now);
  const isHeldBack = allowance(consumer, now) === 0;
  const passingOver = builder.hasTurnedDown && messages.length === 0 ? await allowPassingOver(state, now) : null;
  const { deleteWhenIdleMs, topics } = consumer.settings;
  if (
    messages.length > 0 ||
    deleteWhenIdleMs !== null ||
    Math.abs(now - (consumer.lastPolledAt ?? 0)) >= POLL_RECORD_MS
  ) {
    state.update({ lastPolledAt: now, lastUsedAt: now });
  }
  await state.save();
  return {
    lease: { consumer: consumer.name, epoch: consumer.epoch, number: leaseNumber },
    endsAt,
    messages,
    attempts,
    gap: reportsGap ? consumer.lastGap : null,
    ending: isHeldBack && !hasMoreDue ? "drained" : ending,
    hasMovedSuspect: builder.hasSuspect || consumer.suspectCount !== suspectCount,
    isHeldBack,
    passingOver,
    topics,
    head,
    nextDueAt: earlier(consumer.nextDueAt, allowedAgainAt(consumer, now)),
    deleteWhenIdleMs,
  };
});

function earlier(a: number | null, b: number | null): number | null {
  return a === null || b === null ? (a ?? b) : Math.min(a, b);
}
