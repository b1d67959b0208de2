import { randomUUID } from "node:crypto";
import { checkWorkGrant } from "../../model/consumers/access.js";
import type { AnswerRoom } from "../../model/consumers/answer-size.js";
import { parseReceipts, receiptWriter } from "../../model/consumers/receipt.js";
import { ANYONE } from "../../model/grants.js";
import type { Message } from "../../model/message.js";
import type { Gap } from "../../model/position.js";
import { checkConsumerName, type PatternSet } from "../../model/topics/topics.js";
import { noSuchConsumer } from "../../rules/consumers/consumer-state.js";
import type { Leased } from "../../rules/consumers/leasing/lease.js";
import type { LeaseRequest } from "../../rules/consumers/leasing/lease-builder.js";
import { stopWithin } from "../../runtime/abort.js";
import { fitPage } from "../../runtime/memory-limit.js";
import { withConsumerAccess, workerPermit } from "../access/consumer-access.js";
import type { Permit } from "../access/permit.js";
import type { RevokedTokens } from "../access/revoked-tokens.js";
import { checkLimit, checkWait } from "../arguments.js";
import { type BrokerDeps, LEASES_AT_ONCE, type WaitingCaller } from "../deps.js";
import { retryWhileUnavailable } from "../outages.js";
import type { ConnectedClient } from "../presence/connected-client.js";
import type { Presence } from "../presence/presence.js";
import { shareOf } from "../subscribe/page.js";
import { Prefetch } from "./prefetch.js";
import { consumersOf, type Settlement, type Settlements } from "./settlements.js";
import type { QueueMember, WaitQueues } from "./wait-queues.js";
import { Waiter } from "./waiter.js";

export interface Delivery {
  receipt: string;
  message: Message;
  attempt: number;
  leaseEndsAt: number;
  gap: Gap | null;
}

export interface PullRequest {
  consumer: string;
  limit: number;
  waitMs: number;
  ack: readonly string[];
  answerRoom?: AnswerRoom;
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
  readonly permit: Permit | undefined;
  /** Waits until there may be work, and room for it. False once closed. */
  ready(): Promise<boolean>;
  take(): Promise<Delivery[]>;
  close(): void;
}

type LeaseOptions = Omit<LeaseRequest, "maxBlockedKeys"> & { caller: WaitingCaller };

/** With `autoAck` there are no leases for `prefetch` to limit, so each batch is at least this large. */
const AUTO_ACK_BATCH = 100;

/** Delivers consumers' messages to workers, by pull or by subscription. */
export class Deliveries {
  readonly #leasesUnderWay = new Set<Promise<unknown>>();
  /** The connections that have a lease under way which may fill a page. */
  readonly #takingPage = new WeakSet<ConnectedClient>();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly waitQueues: WaitQueues,
    private readonly presence: Presence,
    private readonly settlements: Settlements,
    private readonly revokedTokens: RevokedTokens,
  ) {}

  /** Acks, then leases. Both go into one commit where they can. */
  async pull(caller: WaitingCaller, request: PullRequest): Promise<PullResult> {
    const { store, settings } = this.deps;
    const { consumer, autoAck } = request;
    checkConsumerName(consumer);
    checkWorkGrant(caller, consumer);
    const maxBytes = shareOf(settings.maxPageBytes, caller);
    const options = {
      consumer,
      caller,
      connectionId: connectionOf(caller),
      answerRoom: request.answerRoom,
      autoAck,
      limit: checkLimit(request.limit, settings),
      maxBytes,
      acceptsGapAlone: true,
    };
    const waitMs = checkWait(request.waitMs, settings);
    const receipts = this.settlements.parse(request.ack);
    const acksOthers = receipts.some((receipt) => receipt.lease.consumer !== consumer);
    if (acksOthers && (await store.reads.consumer(consumer)) === undefined) throw noSuchConsumer(consumer);
    if (!caller.grants.admin && (acksOthers || waitMs > 0))
      await this.settlements.checkAccess(caller, [consumer, ...consumersOf(receipts)]);

    const [acked, leased] = await Promise.all([
      this.settlements.apply(caller, request.ack, receipts, { kind: "ack" }),
      waitMs > 0 ? this.#leaseWithin(caller, options, waitMs) : this.#leaseNow(caller, options),
    ]);
    return { acked, deliveries: leased === undefined ? [] : toDeliveries(leased), gap: leased?.gap ?? null };
  }

  async subscribe(caller: WaitingCaller, request: DeliveriesRequest): Promise<DeliveryStream> {
    const { consumer, prefetch: limit, autoAck } = request;
    checkConsumerName(consumer);
    if (!caller.grants.admin)
      await retryWhileUnavailable(this.deps.store, caller, () => this.settlements.checkAccess(caller, [consumer]));
    const permit = await retryWhileUnavailable(this.deps.store, caller, () =>
      workerPermit(this.deps, caller, consumer),
    );
    const prefetch = new Prefetch(this.deps, consumer, limit, this.settlements.prefetchByReceipt);
    const connectionId = connectionOf(caller) ?? `stream-${randomUUID()}`;
    const waiter = this.#waiter(caller, { consumer, connectionId }, (ended) => prefetch.markStale(ended));
    return {
      permit,
      ready: async () => (await prefetch.hasRoom()) && waiter.ready(),
      take: async () => {
        const options = {
          consumer,
          caller,
          connectionId,
          autoAck,
          acceptsGapAlone: false,
          maxBytes: shareOf(this.deps.settings.maxPageBytes, caller),
          limit: autoAck ? Math.max(limit, AUTO_ACK_BATCH) : prefetch.room,
        };
        const deliveries = toDeliveries(await waiter.tryLease(() => this.#lease(options, () => waiter.isClosed)));
        if (!autoAck) for (const { receipt, leaseEndsAt } of deliveries) prefetch.track(receipt, leaseEndsAt);
        return deliveries;
      },
      close() {
        prefetch.close();
        waiter.close();
      },
    };
  }

  /** Resolves once leases under way have finished, and any for departed callers have been released. */
  async drain(): Promise<void> {
    await Promise.allSettled(this.#leasesUnderWay);
  }

  #waiter(
    caller: WaitingCaller,
    { consumer, connectionId }: Pick<LeaseOptions, "consumer" | "connectionId">,
    onChange?: QueueMember["onChange"],
  ): Waiter {
    const listen = (patterns: PatternSet): (() => void) => this.presence.listen(caller, patterns, consumer);
    return new Waiter(this.waitQueues, consumer, connectionId, listen, onChange);
  }

  async #leaseNow(caller: WaitingCaller, options: LeaseOptions): Promise<Leased | undefined> {
    const hasGone = (): boolean => caller.isStopped ?? caller.signal.aborted;
    for (;;) {
      const leased = await caller.withBackpressure(
        async () => (hasGone() ? undefined : this.#lease(options, hasGone)),
        "lease",
      );
      if (leased === undefined || leased.ending !== "unfinished" || hasContent(leased)) return leased;
    }
  }

  async #leaseWithin(caller: WaitingCaller, options: LeaseOptions, waitMs: number): Promise<Leased | undefined> {
    const hasGone = (): boolean => caller.signal.aborted;
    const permit = caller.hook && (await workerPermit(this.deps, caller, options.consumer));
    const waiter = this.#waiter(caller, options);
    permit?.whenRefused(() => waiter.close());
    const stop = stopWithin(this.deps.clock, waitMs, caller.signal, () => {
      waiter.close();
      permit?.close();
    });
    let isDrained = false;
    try {
      while (!hasGone() && (await waiter.ready().then(permit?.gate))) {
        const leased = await caller.withBackpressure(
          async () => (hasGone() ? undefined : waiter.tryLease(() => this.#lease(options, hasGone))),
          "lease",
        );
        if (leased === undefined || hasContent(leased)) return leased;
        isDrained = leased.ending !== "unfinished";
      }
    } finally {
      stop();
    }
    // If the wait ended before a full attempt, make one now, so that a short wait is never worse than none.
    return isDrained ? undefined : this.#leaseNow(caller, options);
  }

  async #lease(options: LeaseOptions, hasGone: () => boolean): Promise<Leased> {
    const { client } = options.caller;
    const isFurther = client !== undefined && this.#takingPage.has(client);
    const maxBytes = fitPage(isFurther ? Math.ceil(options.maxBytes / LEASES_AT_ONCE) : options.maxBytes);
    const leasing = this.#leaseUnlessGone({ ...options, maxBytes }, hasGone);
    if (client !== undefined) this.#takingPage.add(client);
    this.#leasesUnderWay.add(leasing);
    try {
      return await leasing;
    } finally {
      if (client !== undefined && !isFurther) this.#takingPage.delete(client);
      this.#leasesUnderWay.delete(leasing);
    }
  }

  /** If the caller leaves during the commit, its messages are released at once instead of waiting out their lease. */
  async #leaseUnlessGone(options: LeaseOptions, hasGone: () => boolean): Promise<Leased> {
    const { store, clock, settings, counters } = this.deps;
    const { maxBlockedKeys } = settings;
    const { token } = options.caller;
    const checking = this.revokedTokens.checkIfLagging(token);
    if (checking !== undefined) await checking;
    const leased = await withConsumerAccess(this.deps, options.caller, options.consumer, (caller) =>
      store.run("lease", { ...options, caller, maxBlockedKeys }, clock.now()),
    );
    if (leased.hasMovedSuspect) this.waitQueues.wake(options.consumer);
    // The commit may have been held up. A revocation that this finds ends the caller's connection.
    if (token !== undefined) await this.revokedTokens.catchUp();
    if (!hasGone()) {
      counters.countLease(leased, clock.now());
      if (options.autoAck) counters.countAcks(options.consumer, leased.messages.length);
      return leased;
    }
    const { lease, gap } = leased;
    if (gap !== null) {
      await store.run("reportGapAgain", { consumer: lease.consumer, epoch: lease.epoch, gap }, clock.now());
      this.waitQueues.wake(lease.consumer);
    }
    if (options.autoAck || leased.messages.length === 0) return leased;
    const receipts = toDeliveries(leased).map((delivery) => delivery.receipt);
    await this.settlements.apply(ANYONE, receipts, parseReceipts(receipts), { kind: "release", wasNeverSent: true });
    return { ...leased, messages: [] };
  }
}

function connectionOf({ client, workerId }: WaitingCaller): string | null {
  return client?.id ?? workerId ?? null;
}

function hasContent({ messages, gap }: Leased): boolean {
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
