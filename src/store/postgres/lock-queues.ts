import type { Lock, Outcome } from "../../rules/command.js";
import { commandNamed } from "../../rules/commands.js";
import { yieldToEventLoop } from "../../runtime/event-loop.js";
import { answer, type NamedCall, type PendingCall } from "../group.js";

interface Queued {
  call: NamedCall;
  pending: PendingCall;
}

/** Returns an outcome for each call. If it throws, all the calls fail with that error. */
export type Commit = (lock: Lock, calls: NamedCall[]) => Promise<Outcome<unknown>[]>;

/** A consumer's commands each spend round trips under its lock, so fewer of them share a transaction. */
const MAX_GROUP = { none: 1024, log: 1024, consumer: 32 };

/** Group commit with one queue for each lock. Whatever arrives during a commit goes into that queue's next one. */
export class LockQueues {
  readonly #queues = new Map<string, Queued[]>();
  readonly #draining = new Set<Promise<void>>();

  constructor(private readonly commit: Commit) {}

  add(call: NamedCall, pending: PendingCall): void {
    const lock = commandNamed(call.name).lock(call.input);
    const key = lock.kind === "consumer" ? `consumer ${lock.name}` : lock.kind;
    if (this.#queues.get(key)?.push({ call, pending })) return;
    const queue = [{ call, pending }];
    this.#queues.set(key, queue);
    const draining = this.#drain(key, lock, queue).finally(() => this.#draining.delete(draining));
    this.#draining.add(draining);
  }

  async idle(): Promise<void> {
    await Promise.all(this.#draining);
  }

  async #drain(key: string, lock: Lock, queue: Queued[]): Promise<void> {
    while (queue.length > 0) {
      // Lets the rest of a burst arrive.
      await yieldToEventLoop();
      const group = queue.splice(0, MAX_GROUP[lock.kind]);
      try {
        const calls = group.map(({ call }) => call);
        const outcomes = await this.commit(lock, calls);
        for (const [index, { pending }] of group.entries()) answer(pending, outcomes[index] as Outcome<unknown>);
      } catch (error) {
        for (const { pending } of group) pending.reject(error as Error);
      }
    }
    this.#queues.delete(key);
  }
}
