import { checkMayUseConsumer } from "../../model/consumers/access.js";
import type { Receipt } from "../../model/consumers/receipt.js";
import type { Caller } from "../../model/grants.js";
import { type Command, consumerLock, oneByOne } from "../command.js";
import type { Hold } from "../ports/consumer-rows.js";
import { Ledger } from "./consumer-state.js";
import { passKeysOn } from "./key-order.js";

/** A null length of time means the consumer's own. */
export type Verdict =
  | { kind: "ack" }
  | { kind: "nack"; delayMs: number | null; reason: string | null; retry: boolean }
  | { kind: "release" }
  | { kind: "extend"; byMs: number | null };

export interface SettleRequest {
  consumer: string;
  caller: Caller;
  receipts: readonly Receipt[];
  verdict: Verdict;
}

export interface Settled {
  /** One for each receipt. */
  oks: boolean[];
  /** The new end of the leases that were extended. */
  leaseEndsAt: number | null;
  /** Whether a worker that found nothing before should look again. */
  isWorthLooking: boolean;
}

/** Applies a worker's verdict to its leases. A repeat is harmless, since clients send unanswered mutations again. */
export const settle: Command<SettleRequest, Settled> = oneByOne(consumerLock, async (tx, request, now) => {
  const { receipts, verdict } = request;
  const ids = receipts.map((receipt) => receipt.messageId);
  const [consumer, stored] = await Promise.all([tx.consumer(request.consumer), tx.holds(request.consumer, ids)]);
  if (consumer === undefined) return { oks: receipts.map(() => false), leaseEndsAt: null, isWorthLooking: false };
  checkMayUseConsumer(request.caller, consumer);

  const ledger = new Ledger(tx, consumer);
  const { settings, counts } = consumer;
  const wasSaturated = counts.leased >= settings.maxInFlight || settings.ordering === "ALL";
  const leaseEndsAt = verdict.kind === "extend" ? now + (verdict.byMs ?? settings.ackTimeoutMs) : null;
  const holds = new Map(stored.map((hold) => [hold.messageId, hold]));
  // A lease that a seek has voided must not become a dead letter.
  if (consumer.clearing === undefined) for (const hold of stored) ledger.lapse(hold, now);

  const oks = receipts.map(({ lease, messageId }) => {
    const hold = holds.get(messageId);
    if (lease.epoch !== consumer.epoch) return false;
    if (hold === undefined) return verdict.kind === "ack" && messageId <= consumer.reached;
    if (hold.lease !== lease.number) return false;
    switch (verdict.kind) {
      case "ack":
        ledger.remove(hold);
        return holds.delete(messageId);
      case "nack":
        return nack(ledger, hold, verdict, now);
      case "release":
        return release(ledger, hold);
      default:
        return extend(ledger, hold, leaseEndsAt as number);
    }
  });
  await passKeysOn(ledger);
  if (oks.includes(true)) ledger.update({ lastUsedAt: now });
  await ledger.save();
  return {
    oks,
    leaseEndsAt,
    isWorthLooking: verdict.kind !== "ack" || wasSaturated || counts.ready > 0 || settings.ordering === "KEY",
  };
});

function nack(ledger: Ledger, hold: Hold, verdict: Verdict & { kind: "nack" }, now: number): boolean {
  if (hold.isGivenBack) return true;
  const { backoffMs } = ledger.consumer.settings;
  const delayMs = verdict.delayMs ?? (backoffMs[Math.min(hold.attempts, backoffMs.length) - 1] as number);
  hold.isGivenBack = true;
  ledger.fail(hold, {
    at: now,
    reason: verdict.reason,
    delayMs: verdict.retry && hold.state !== "dead" ? delayMs : null,
  });
  return true;
}

function release(ledger: Ledger, hold: Hold): boolean {
  if (hold.isGivenBack) return true;
  if (hold.state === "dead") return false;
  hold.isGivenBack = true;
  hold.attempts--;
  ledger.move(hold, "ready");
  return true;
}

function extend(ledger: Ledger, hold: Hold, endsAt: number): boolean {
  const { settings, counts, lastLease } = ledger.consumer;
  // An expired lease can be taken up again, unless what has gone out since would break the order or the cap.
  const canResume =
    hold.state === "ready" &&
    !hold.isGivenBack &&
    counts.leased < settings.maxInFlight &&
    (settings.ordering === "NONE" || lastLease === hold.lease);
  if (hold.state !== "leased" && !canResume) return false;
  ledger.move(hold, "leased", endsAt);
  return true;
}
