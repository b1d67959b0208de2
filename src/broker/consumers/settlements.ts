import { checkWorkGrant } from "../../model/consumers/access.js";
import { type Lease, parseReceipts, type Receipt, toRuns } from "../../model/consumers/receipt.js";
import type { Caller } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import type { SettleAction } from "../../rules/consumers/settle.js";
import { authorizeWork, withConsumerAccess } from "../access/consumer-access.js";
import { checkPositive } from "../arguments.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import type { Prefetch } from "./prefetch.js";
import type { WaitQueues } from "./wait-queues.js";

export interface Settlement {
  receipt: string;
  ok: boolean;
  leaseEndsAt: number | null;
  dropsAt?: number;
}

/** A longer reason is cut, since refusing the nack would leave the message stuck for the sake of a stack trace. */
const MAX_REASON_LENGTH = 4096;

/** Takes workers' acks, nacks, releases and extensions, which may be for any number of consumers at once. */
export class Settlements {
  /** Finds the subscription that a lease was delivered to, whichever connection settles it. */
  readonly prefetchByReceipt = new Map<string, Prefetch>();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly waitQueues: WaitQueues,
  ) {}

  /** One settlement for each receipt. If any is not a receipt, nothing is changed. */
  async settle(caller: Caller, texts: readonly string[], action: SettleAction): Promise<Settlement[]> {
    if (action.kind === "extend") checkPositive("by", action.byMs);
    const kept =
      action.kind === "nack" ? { ...action, reason: action.reason?.slice(0, MAX_REASON_LENGTH) ?? null } : action;
    const receipts = this.parse(texts);
    const consumers = caller.grants.admin ? [] : consumersOf(receipts);
    if (consumers.length > 1) await this.checkAccess(caller, consumers);
    return this.apply(caller, texts, receipts, kept);
  }

  /**
   * Commands check access again under their lock. Checking first keeps a refused call from waiting, or being half done.
   */
  async checkAccess(caller: Caller, names: readonly string[]): Promise<void> {
    for (const name of new Set(names)) {
      checkWorkGrant(caller, name);
      const consumer = await this.deps.store.reads.consumer(name);
      if (consumer !== undefined) await authorizeWork(caller, consumer);
    }
  }

  parse(texts: readonly string[]): Receipt[] {
    const { settings } = this.deps;
    if (texts.length <= settings.maxBatchMessages) return parseReceipts(texts);
    throw limitExceeded(settings, "maxBatchMessages", `The call has ${texts.length} receipts`, "Split it.");
  }

  /** `receipts` are `texts`, parsed. */
  async apply(
    caller: Caller,
    texts: readonly string[],
    receipts: readonly Receipt[],
    action: SettleAction,
  ): Promise<Settlement[]> {
    const consumers = consumersOf(receipts);
    for (const consumer of consumers) checkWorkGrant(caller, consumer);
    if (consumers.length === 1) return this.#applyToOne(caller, texts, receipts, action);
    const indexesOf = new Map(consumers.map((consumer): [string, number[]] => [consumer, []]));
    for (const [index, { lease }] of receipts.entries()) indexesOf.get(lease.consumer)?.push(index);
    const settlements = new Array<Settlement>(texts.length);
    const applyTo = async (indexes: number[]): Promise<void> => {
      const pick = <Item>(items: readonly Item[]): Item[] => indexes.map((index) => items[index] as Item);
      const own = await this.#applyToOne(caller, pick(texts), pick(receipts), action);
      for (const [nth, index] of indexes.entries()) settlements[index] = own[nth] as Settlement;
    };
    await Promise.all([...indexesOf.values()].map(applyTo));
    return settlements;
  }

  /** For receipts that are all of one consumer. */
  async #applyToOne(
    caller: Caller,
    texts: readonly string[],
    receipts: readonly Receipt[],
    action: SettleAction,
  ): Promise<Settlement[]> {
    const { store, clock, counters } = this.deps;
    const { consumer } = (receipts[0] as Receipt).lease;
    const settled = await withConsumerAccess(this.deps, caller, consumer, (allowed) =>
      store.run("settle", { consumer, caller: allowed, action, receipts: toRuns(receipts) }, clock.now()),
    );
    const { oks, leaseEndsAt, dropsAt } = settled;
    const settlements = texts.map(
      (receipt, index): Settlement =>
        oks[index]
          ? { receipt, ok: true, leaseEndsAt, dropsAt: dropsAt?.get((receipts[index] as Receipt).messageId) }
          : { receipt, ok: false, leaseEndsAt: null },
    );
    if (this.prefetchByReceipt.size > 0) for (const each of settlements) if (each.ok) this.#noteSettled(each);
    if (action.kind === "ack") counters.countAcks(consumer, oks.filter(Boolean).length);
    if (settled.mayHaveWork) this.waitQueues.wake(consumer);
    await this.#reportIfLost(consumer, receipts);
    return settlements;
  }

  /** A receipt for a message that the log has lost may be the only sign of a restore. `settle` has checked access. */
  async #reportIfLost(consumer: string, receipts: readonly Receipt[]): Promise<void> {
    const { store, clock, report } = this.deps;
    const { runStart } = this.log;
    // Leases are numbered by the time, as runs are, so only those that were given before this run cost anything.
    let id = 0;
    for (const { lease, messageId } of receipts)
      if (lease.number < runStart && messageId < runStart) id = Math.max(id, messageId);
    if (id === 0) return;
    if (await store.run("reportLostReceipt", { consumer, id }, clock.now()).catch(report))
      this.waitQueues.wake(consumer);
  }

  #noteSettled({ receipt: text, leaseEndsAt }: Settlement): void {
    const receipt = text.trim();
    const prefetch = this.prefetchByReceipt.get(receipt);
    if (leaseEndsAt === null) prefetch?.free(receipt);
    else prefetch?.track(receipt, leaseEndsAt);
  }
}

export function consumersOf(receipts: readonly Receipt[]): string[] {
  const names = new Set<string>();
  let last: Lease | undefined;
  for (const { lease } of receipts) {
    if (lease !== last) names.add(lease.consumer);
    last = lease;
  }
  return [...names];
}
