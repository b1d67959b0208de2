import { checkConsumerGrant, checkMayUseConsumer } from "../../model/consumer-access.js";
import { ANYONE, type Caller } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import type { Message } from "../../model/message.js";
import type { Gap } from "../../model/position.js";
import { parseReceipts, type Receipt, receiptWriter } from "../../model/receipt.js";
import { checkConsumerName } from "../../model/topics.js";
import type { Leased, LeaseRequest } from "../../rules/lease.js";
import { noSuchConsumer } from "../../rules/ledger.js";
import type { Verdict } from "../../rules/settle.js";
import { checkLimit, checkWait, shareOf } from "../page.js";
import { patiently } from "../patience.js";
import type { Presence } from "../presence/presence.js";
import { plainCaller, type Runtime, type WaitingCaller } from "../runtime.js";
import { checkPositive } from "./consumer-input.js";
import type { Lines, Member } from "./lines.js";
import { Prefetch } from "./prefetch.js";
import { Waiter } from "./waiter.js";

export interface Delivery {
  receipt: string;
  message: Message;
  attempt: number;
  leaseEndsAt: number;
  gap: Gap | null;
}

export interface Settlement {
  receipt: string;
  ok: boolean;
  leaseEndsAt: number | null;
}

export interface PullRequest {
  consumer: string;
  limit: number;
  waitMs: number;
  ack: readonly string[];
  autoAck: boolean;
}

export interface PullResult {
  deliveries: Delivery[];
  acked: Settlement[];
  gap: Gap | null;
}

export interface DeliveriesRequest {
  consumer: string;
  prefetch: number;
  autoAck: boolean;
}

/** Call `ready` and `take` in turn, and `close` at the end. Leases that were taken outlast it. */
export interface DeliveryStream {
  /** Waits until there may be work, and room for it. False once closed. */
  ready(): Promise<boolean>;
  take(): Promise<Delivery[]>;
  close(): void;
}

type LeaseOptions = Omit<LeaseRequest, "maxBlockedKeys">;

/** A longer reason is cut, since refusing the nack would leave the message stuck for the sake of a stack trace. */
const MAX_REASON_LENGTH = 4096;
/** Deliveries that are acked as they go out are held back only by the socket. */
const AUTO_ACK_BATCH = 100;

/** Handing consumers' messages to workers, and taking their verdicts. */
export class Work {
  readonly #prefetchByReceipt = new Map<string, Prefetch>();
  readonly #leasesUnderWay = new Set<Promise<unknown>>();

  constructor(
    private readonly runtime: Runtime,
    private readonly lines: Lines,
    private readonly presence: Presence,
  ) {}

  /** Acks, then leases. Both go into one commit where they can. */
  async pull(caller: WaitingCaller, request: PullRequest): Promise<PullResult> {
    const { store, settings } = this.runtime;
    const { consumer, autoAck } = request;
    checkConsumerName(consumer);
    checkConsumerGrant(caller, consumer);
    const maxBytes = shareOf(settings.maxPageBytes, caller);
    const options = {
      consumer,
      caller: plainCaller(caller),
      autoAck,
      limit: checkLimit(request.limit, settings),
      maxBytes,
      takesBareGap: true,
    };
    const waitMs = checkWait(request.waitMs, settings);
    const receipts = this.#parse(request.ack);
    const acksOthers = receipts.some((receipt) => receipt.lease.consumer !== consumer);
    if (acksOthers && (await store.reads.consumer(consumer)) === undefined) throw noSuchConsumer(consumer);
    if (!caller.grants.admin && (acksOthers || waitMs > 0))
      await this.#checkAhead(caller, [consumer, ...consumersOf(receipts)]);

    const [acked, leased] = await Promise.all([
      this.#settle(caller, request.ack, receipts, { kind: "ack" }),
      waitMs > 0 ? this.#leaseWithin(caller, options, waitMs) : this.#leaseNow(caller, options),
    ]);
    return { acked, deliveries: leased === undefined ? [] : toDeliveries(leased), gap: leased?.gap ?? null };
  }

  async deliveries(caller: WaitingCaller, request: DeliveriesRequest): Promise<DeliveryStream> {
    const { consumer, prefetch: limit, autoAck } = request;
    checkConsumerName(consumer);
    if (!caller.grants.admin) await patiently(this.runtime.store, caller, () => this.#checkAhead(caller, [consumer]));
    const prefetch = new Prefetch(this.runtime, consumer, limit, this.#prefetchByReceipt);
    const waiter = this.#waiter(caller, consumer, (ended) => prefetch.doubt(ended));
    return {
      ready: async () => (await prefetch.hasRoom()) && waiter.ready(),
      take: async () => {
        const options = {
          consumer,
          caller: plainCaller(caller),
          autoAck,
          takesBareGap: false,
          maxBytes: shareOf(this.runtime.settings.maxPageBytes, caller),
          limit: autoAck ? Math.max(limit, AUTO_ACK_BATCH) : prefetch.room,
        };
        const deliveries = toDeliveries(await waiter.look(() => this.#lease(options, () => waiter.isClosed)));
        if (!autoAck) for (const { receipt, leaseEndsAt } of deliveries) prefetch.hold(receipt, leaseEndsAt);
        return deliveries;
      },
      close() {
        prefetch.close();
        waiter.close();
      },
    };
  }

  /** One settlement for each receipt. If any is not a receipt, nothing is changed. */
  async settle(caller: Caller, texts: readonly string[], verdict: Verdict): Promise<Settlement[]> {
    if (verdict.kind === "extend") checkPositive("by", verdict.byMs);
    const kept =
      verdict.kind === "nack" ? { ...verdict, reason: verdict.reason?.slice(0, MAX_REASON_LENGTH) ?? null } : verdict;
    const receipts = this.#parse(texts);
    const consumers = caller.grants.admin ? [] : consumersOf(receipts);
    if (consumers.length > 1) await this.#checkAhead(caller, consumers);
    return this.#settle(caller, texts, receipts, kept);
  }

  /** Resolves once what was leased for callers who have gone has been given back. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#leasesUnderWay);
  }

  /** Each command checks for itself. This is so that a refused call neither waits first nor is partly done. */
  async #checkAhead(caller: Caller, names: readonly string[]): Promise<void> {
    for (const name of new Set(names)) {
      checkConsumerGrant(caller, name);
      const consumer = await this.runtime.store.reads.consumer(name);
      if (consumer !== undefined) checkMayUseConsumer(caller, consumer);
    }
  }

  #waiter(caller: WaitingCaller, consumer: string, onChange?: Member["onChange"]): Waiter {
    return new Waiter(this.lines, consumer, (patterns) => this.presence.listen(caller, patterns, consumer), onChange);
  }

  async #leaseNow(caller: WaitingCaller, options: LeaseOptions): Promise<Leased | undefined> {
    const hasGone = (): boolean => caller.signal.aborted;
    for (;;) {
      const leased = await caller.pace(async () => (hasGone() ? undefined : this.#lease(options, hasGone)));
      if (leased === undefined || leased.ending !== "unfinished" || isNews(leased)) return leased;
    }
  }

  async #leaseWithin(caller: WaitingCaller, options: LeaseOptions, waitMs: number): Promise<Leased | undefined> {
    const hasGone = (): boolean => caller.signal.aborted;
    const waiter = this.#waiter(caller, options.consumer);
    const stop = (): void => waiter.close();
    const cancelTimer = this.runtime.clock.after(waitMs, stop);
    caller.signal.addEventListener("abort", stop);
    let isDry = false;
    try {
      while (!hasGone() && (await waiter.ready())) {
        const leased = await caller.pace(async () =>
          hasGone() ? undefined : waiter.look(() => this.#lease(options, hasGone)),
        );
        if (leased === undefined || isNews(leased)) return leased;
        isDry = leased.ending === "dry";
      }
    } finally {
      stop();
      cancelTimer();
      caller.signal.removeEventListener("abort", stop);
    }
    // However short the wait, a pull does no worse than one without it.
    return isDry ? undefined : this.#leaseNow(caller, options);
  }

  async #lease(options: LeaseOptions, hasGone: () => boolean): Promise<Leased> {
    const leasing = this.#leaseUnlessGone(options, hasGone);
    this.#leasesUnderWay.add(leasing);
    try {
      return await leasing;
    } finally {
      this.#leasesUnderWay.delete(leasing);
    }
  }

  /** A caller can leave during the commit. Its messages are then given back, and not left until their lease ends. */
  async #leaseUnlessGone(options: LeaseOptions, hasGone: () => boolean): Promise<Leased> {
    const { store, clock, settings, counters } = this.runtime;
    const { maxBlockedKeys } = settings;
    const leased = await store.run("lease", { ...options, maxBlockedKeys }, clock.now());
    if (!hasGone()) {
      counters.countPage(leased);
      if (options.autoAck) counters.acked += leased.messages.length;
      return leased;
    }
    const { lease, gap } = leased;
    if (gap !== null) {
      await store.run("retellGap", { consumer: lease.consumer, epoch: lease.epoch, gap }, clock.now());
      this.lines.nudge(lease.consumer);
    }
    if (options.autoAck || leased.messages.length === 0) return leased;
    const receipts = toDeliveries(leased).map((delivery) => delivery.receipt);
    await this.#settle(ANYONE, receipts, parseReceipts(receipts), { kind: "release" });
    return { ...leased, messages: [] };
  }

  #parse(texts: readonly string[]): Receipt[] {
    const { settings } = this.runtime;
    if (texts.length <= settings.maxBatchMessages) return parseReceipts(texts);
    throw limitExceeded(settings, "maxBatchMessages", `The call has ${texts.length} receipts`, "Split it.");
  }

  async #settle(
    caller: Caller,
    texts: readonly string[],
    receipts: readonly Receipt[],
    verdict: Verdict,
  ): Promise<Settlement[]> {
    const { store, clock } = this.runtime;
    const settlements = texts.map((receipt): Settlement => ({ receipt, ok: false, leaseEndsAt: null }));
    const byConsumer = new Map<string, number[]>();
    for (const [index, { lease }] of receipts.entries()) {
      if (!byConsumer.get(lease.consumer)?.push(index)) byConsumer.set(lease.consumer, [index]);
    }
    for (const consumer of byConsumer.keys()) checkConsumerGrant(caller, consumer);
    const settleFor = async ([consumer, indexes]: [string, number[]]): Promise<void> => {
      const request = {
        consumer,
        caller: plainCaller(caller),
        verdict,
        receipts: indexes.map((index) => receipts[index] as Receipt),
      };
      const { oks, leaseEndsAt, isWorthLooking } = await store.run("settle", request, clock.now());
      for (const [nth, index] of indexes.entries()) {
        if (oks[nth]) this.#noteSettled(Object.assign(settlements[index] as Settlement, { ok: true, leaseEndsAt }));
      }
      if (verdict.kind === "ack") this.runtime.counters.acked += oks.filter(Boolean).length;
      if (isWorthLooking) this.lines.nudge(consumer);
    };
    await Promise.all([...byConsumer].map(settleFor));
    return settlements;
  }

  #noteSettled({ receipt: text, leaseEndsAt }: Settlement): void {
    if (this.#prefetchByReceipt.size === 0) return;
    const receipt = text.trim();
    const prefetch = this.#prefetchByReceipt.get(receipt);
    if (leaseEndsAt === null) prefetch?.free(receipt);
    else prefetch?.hold(receipt, leaseEndsAt);
  }
}

function consumersOf(receipts: readonly Receipt[]): string[] {
  return [...new Set(receipts.map((receipt) => receipt.lease.consumer))];
}

function isNews({ messages, gap }: Leased): boolean {
  return messages.length > 0 || gap !== null;
}

function toDeliveries({ lease, messages, attempts, endsAt, gap }: Leased): Delivery[] {
  const receiptFor = receiptWriter(lease);
  return messages.map((message, index) => ({
    receipt: receiptFor(message.id),
    message,
    attempt: attempts[index] as number,
    leaseEndsAt: endsAt,
    gap: index === 0 ? gap : null,
  }));
}
