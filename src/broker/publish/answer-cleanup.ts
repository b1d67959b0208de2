import type { CancelTimer } from "../../runtime/clock.js";
import type { BrokerDeps } from "../deps.js";

/** Few enough that deleting them barely delays a publish in the same commit. */
const ANSWERS_PER_COMMAND = 1024;
const FORGET_DELAY_MS = 1000;

/** Deletes the stored answers to publishes that will not be sent again. Being late costs only room. */
export class AnswerCleanup {
  #groupIds: number[] = [];
  #answerCount = 0;
  #cancelTimer: CancelTimer | undefined;
  #isClosed = false;

  constructor(private readonly deps: BrokerDeps) {}

  /** Waits for others, so that many connections share one commit. */
  forget(groupId: number, answerCount: number): void {
    if (this.#isClosed) return;
    this.#groupIds.push(groupId);
    this.#answerCount += answerCount;
    if (this.#answerCount >= ANSWERS_PER_COMMAND) this.#flush();
    else this.#cancelTimer ??= this.deps.clock.after(FORGET_DELAY_MS, () => this.#flush());
  }

  /** One step of cleanup, for answers that nobody confirmed. Returns whether there may be more to do. */
  async deleteStale(limit: number): Promise<boolean> {
    const { store, clock, settings } = this.deps;
    const { resumeWindow: maxAgeMs, maxUnconfirmedPublishes: keep } = settings;
    const request = { maxAgeMs, keep, limit: Math.max(limit, ANSWERS_PER_COMMAND) };
    const groupIds = await store.run("findStaleAnswers", request, clock.now());
    if (groupIds.length > 0) await store.run("forgetAnswers", groupIds, clock.now());
    return groupIds.length > 0;
  }

  /** Queues what is waiting. The store commits it before it closes. */
  close(): void {
    this.#flush();
    this.#isClosed = true;
  }

  #flush(): void {
    const { store, clock, report } = this.deps;
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    if (this.#groupIds.length > 0) store.run("forgetAnswers", this.#groupIds, clock.now()).catch(report);
    this.#groupIds = [];
    this.#answerCount = 0;
  }
}
