import { documentFor } from "../fields.js";
import type { Session } from "../session.js";
import { type Deferred, deferred, withGrace } from "../waiting.js";

const RECEIPTS = { receipts: "[ID!]!" };
const SETTLE_ACTIONS = {
  ack: documentFor("mutation", "ack", RECEIPTS, "ok"),
  nack: documentFor("mutation", "nack", { ...RECEIPTS, delay: "Duration", reason: "String", retry: "Boolean" }, "ok"),
  release: documentFor("mutation", "release", RECEIPTS, "ok"),
  extend: documentFor("mutation", "extend", RECEIPTS, "ok"),
};
const MAX_BATCH = 1000;

export type SettleAction = keyof typeof SETTLE_ACTIONS;
/** Undefined if the broker gave no answer. */
type Outcome = boolean | undefined;
type Queue = { receipt: string; outcome: Deferred<Outcome> }[];

/**
 * Sends acks, nacks, releases and extensions in batches. There is no timer: whatever comes during one call goes into
 * the next.
 */
export class Settler {
  readonly #queues = new Map<string, Queue>();
  readonly #sending = new Set<Promise<void>>();

  constructor(
    private readonly session: Session,
    private readonly shutdown: { signal: AbortSignal; waitMs: number },
    private readonly report: (error: unknown) => void,
  ) {}

  settle(action: SettleAction, receipt: string, options: object = {}): Promise<Outcome> {
    const entry = { receipt, outcome: deferred<Outcome>() };
    const kind = action + JSON.stringify(options);
    if (!this.#queues.get(kind)?.push(entry)) {
      const queue = [entry];
      this.#queues.set(kind, queue);
      const sending = this.#sendAll(kind, queue, SETTLE_ACTIONS[action], options).then(() => {
        this.#sending.delete(sending);
      });
      this.#sending.add(sending);
    }
    return entry.outcome.promise;
  }

  async drain(): Promise<void> {
    while (this.#sending.size > 0) await Promise.all(this.#sending);
  }

  async #sendAll(kind: string, queue: Queue, query: string, options: object): Promise<void> {
    // Lets other calls made in the same tick join the batch.
    await undefined;
    while (queue.length > 0) {
      const batch = queue.splice(0, MAX_BATCH);
      const answers = await this.#send(query, { ...options, receipts: batch.map((entry) => entry.receipt) });
      for (const [index, { outcome }] of batch.entries()) outcome.resolve(answers[index]?.ok);
    }
    this.#queues.delete(kind);
  }

  async #send(query: string, variables: object): Promise<{ ok: boolean }[]> {
    const { signal, waitMs } = this.shutdown;
    try {
      return await withGrace(signal, waitMs, (late) => this.session.repeatable(query, variables, late));
    } catch (error) {
      this.report(error);
      return [];
    }
  }
}
