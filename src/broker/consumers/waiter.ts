import type { PatternSet } from "../../model/topics/topics.js";
import type { Leased } from "../../rules/consumers/lease.js";
import { WakeSignal } from "../../runtime/wake-signal.js";
import type { WaitingWorker, WaitQueue } from "./wait-queue.js";
import type { Member, WaitQueues } from "./wait-queues.js";

/** A pull or a subscription that waits its turn for a consumer's work. Call `ready` and `look` in turn, then `close`. */
export class Waiter {
  readonly #wakeSignal = new WakeSignal();
  readonly #place: WaitingWorker = { state: "waiting", call: this.#wakeSignal.notify };
  readonly #queue: WaitQueue;
  readonly #member: Member;
  #stopListening: (() => void) | undefined;
  #next: "first look" | "wait" | "continue" | "closed" = "first look";

  constructor(
    private readonly waitQueues: WaitQueues,
    private readonly consumer: string,
    listen: (patterns: PatternSet) => () => void,
    onChange: Member["onChange"] = () => undefined,
  ) {
    const onTopics = (patterns: PatternSet): void => {
      this.#stopListening?.();
      this.#stopListening = listen(patterns);
    };
    this.#member = { onChange, onTopics };
    this.#queue = waitQueues.join(consumer, this.#member);
  }

  get isClosed(): boolean {
    return this.#next === "closed";
  }

  /** Waits for its turn. False once closed. */
  async ready(): Promise<boolean> {
    if (this.#next === "closed" || this.#next === "continue") return !this.isClosed;
    this.#wakeSignal.reset();
    // A newcomer brings about one look, by whoever is first, so that the consumer counts as polled.
    if (this.#next === "first look") this.#queue.doubt();
    this.#next = "wait";
    this.#queue.wait(this.#place);
    await this.#wakeSignal.wait();
    return !this.isClosed;
  }

  async look(lease: () => Promise<Leased>): Promise<Leased> {
    const leased = await this.#queue.look(this.#place, lease);
    if (!this.isClosed)
      this.#next = leased.ending === "unfinished" && leased.messages.length === 0 ? "continue" : "wait";
    return leased;
  }

  close(): void {
    if (this.isClosed) return;
    this.#next = "closed";
    this.#queue.leave(this.#place);
    this.waitQueues.part(this.consumer, this.#member);
    this.#stopListening?.();
    this.#wakeSignal.notify();
  }
}
