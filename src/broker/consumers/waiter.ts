import type { PatternSet } from "../../model/topics/topics.js";
import type { Leased } from "../../rules/consumers/lease.js";
import { Doorbell } from "../../runtime/wake-signal.js";
import type { Line, Place } from "./wait-queue.js";
import type { Lines, Member } from "./wait-queues.js";

/** A pull or a subscription that waits its turn for a consumer's work. Call `ready` and `look` in turn, then `close`. */
export class Waiter {
  readonly #doorbell = new Doorbell();
  readonly #place: Place = { state: "waiting", call: this.#doorbell.ring };
  readonly #line: Line;
  readonly #member: Member;
  #stopListening: (() => void) | undefined;
  #next: "first look" | "wait" | "continue" | "closed" = "first look";

  constructor(
    private readonly lines: Lines,
    private readonly consumer: string,
    listen: (patterns: PatternSet) => () => void,
    onChange: Member["onChange"] = () => undefined,
  ) {
    const onTopics = (patterns: PatternSet): void => {
      this.#stopListening?.();
      this.#stopListening = listen(patterns);
    };
    this.#member = { onChange, onTopics };
    this.#line = lines.join(consumer, this.#member);
  }

  get isClosed(): boolean {
    return this.#next === "closed";
  }

  /** Waits for its turn. False once closed. */
  async ready(): Promise<boolean> {
    if (this.#next === "closed" || this.#next === "continue") return !this.isClosed;
    this.#doorbell.reset();
    // A newcomer brings about one look, by whoever is first, so that the consumer counts as polled.
    if (this.#next === "first look") this.#line.doubt();
    this.#next = "wait";
    this.#line.wait(this.#place);
    await this.#doorbell.wait();
    return !this.isClosed;
  }

  async look(lease: () => Promise<Leased>): Promise<Leased> {
    const leased = await this.#line.look(this.#place, lease);
    if (!this.isClosed)
      this.#next = leased.ending === "unfinished" && leased.messages.length === 0 ? "continue" : "wait";
    return leased;
  }

  close(): void {
    if (this.isClosed) return;
    this.#next = "closed";
    this.#line.leave(this.#place);
    this.lines.part(this.consumer, this.#member);
    this.#stopListening?.();
    this.#doorbell.ring();
  }
}
