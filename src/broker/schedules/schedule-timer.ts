import { quote } from "../../model/errors.js";
import type { ScheduleState } from "../../model/schedules/schedule.js";
import type { Occurrence, Verdict } from "../../rules/schedules/verdicts.js";
import { atInstant, type CancelTimer } from "../../runtime/clock.js";
import type { BrokerDeps } from "../deps.js";
import type { Messages } from "../publish/messages.js";
import type { OccurrenceChecks } from "./occurrence-checks.js";

/** Small enough that a step barely delays a publish in the same commit. */
const STEP = { limit: 64, maxBytes: 1024 * 1024 };
/** After an outage or a full disk. The schedules stay due meanwhile. */
const RETRY_MS = 500;
const LATE_MS = 1000;
const MAX_LOGGED_PER_STEP = 5;

/**
 * Publishes schedules as they fall due. It keeps one timer, for the earliest, and none in memory before it is due.
 * Every broker of a cluster keeps that timer, so none has to take over from another.
 */
export class ScheduleTimer {
  #dueAt = Number.POSITIVE_INFINITY;
  #cancelTimer: CancelTimer | undefined;
  #running: Promise<void> | undefined;
  #isWaitingToRetry = false;
  #isStopped = false;
  /** For the next steps to bring to the rule. */
  readonly #verdicts: Verdict[] = [];
  /** The schedules whose verdict is being sought, or has yet to be brought. */
  readonly #checkedIds = new Set<number>();

  constructor(
    private readonly deps: BrokerDeps,
    private readonly messages: Messages,
    private readonly checks: OccurrenceChecks,
  ) {
    deps.store.reads.scheduleTotals().then(({ schedulesDueAt }) => this.wakeBy(schedulesDueAt), deps.report);
  }

  /** Says that a schedule may be due at `instant`. If none is, that costs one look at the log's row. */
  wakeBy(instant: number | null): void {
    if (instant === null) return;
    // After a forward step of the clock, the timer that is set may be overdue.
    if (instant >= this.#dueAt && this.#dueAt > this.deps.clock.now()) return;
    this.#dueAt = Math.min(this.#dueAt, instant);
    this.#arm();
  }

  /** Resolves once the step under way has finished. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#cancelTimer?.();
    await this.#running;
  }

  #arm(): void {
    if (this.#running !== undefined || this.#isWaitingToRetry || this.#isStopped) return;
    const { clock } = this.deps;
    this.#cancelTimer?.();
    if (this.#dueAt <= clock.now()) this.#run();
    else if (Number.isFinite(this.#dueAt)) this.#cancelTimer = atInstant(clock, this.#dueAt, () => this.#run());
  }

  #run(): void {
    this.#dueAt = Number.POSITIVE_INFINITY;
    this.#running = this.#step()
      .catch((error: unknown) => this.#retryLater(error))
      .then(() => {
        this.#running = undefined;
        this.#arm();
      });
  }

  async #step(): Promise<void> {
    const { store, clock, counters, settings, report } = this.deps;
    const hasRateLimit = settings.maxPublishRate + settings.maxPublishByteRate > 0;
    const request = {
      ...STEP,
      hasRateLimit,
      maxLogBytes: settings.maxLogBytes,
      verdicts: this.#takeVerdicts(STEP.limit),
    };
    // Nothing may be awaited between the commit and `announce`, or a later publish would reach the window first.
    const { published, refused, postponed, schedulesDueAt } = await store.run(
      "publishDueSchedules",
      request,
      clock.now(),
    );
    const now = clock.now();
    for (const { draft, dueAt, answer } of published) {
      this.messages.announce([draft], answer);
      counters.scheduleLateness.add(now - dueAt);
      if (now - dueAt > LATE_MS) counters.lateSchedules++;
    }
    counters.refusedSchedules += refused.length;
    this.#logRefusals(refused);
    for (const occurrence of postponed) this.#check(occurrence).catch(report);
    this.wakeBy(this.#verdicts.length > 0 ? now : schedulesDueAt);
  }

  async #check(occurrence: Occurrence): Promise<void> {
    if (this.#checkedIds.has(occurrence.id)) return;
    this.#checkedIds.add(occurrence.id);
    let verdict: Verdict | undefined;
    try {
      verdict = await this.checks.verdictOn(occurrence);
    } finally {
      if (verdict === undefined) this.#checkedIds.delete(occurrence.id);
    }
    if (verdict === undefined) return;
    this.#verdicts.push(verdict);
    this.wakeBy(this.deps.clock.now());
  }

  #takeVerdicts(count: number): Verdict[] {
    const taken = this.#verdicts.splice(0, count);
    for (const { id } of taken) this.#checkedIds.delete(id);
    return taken;
  }

  #retryLater(error: unknown): void {
    const { clock, report } = this.deps;
    this.messages.diskWatch.failed(error);
    report(error);
    // They would be stale by the end of an outage.
    this.#takeVerdicts(this.#verdicts.length);
    if (this.#isStopped) return;
    this.#isWaitingToRetry = true;
    this.#cancelTimer = clock.after(RETRY_MS, () => {
      this.#isWaitingToRetry = false;
      this.#run();
    });
  }

  #logRefusals(refused: readonly ScheduleState[]): void {
    const { report } = this.deps;
    for (const { id, name, user, lastRefusal } of refused.slice(0, MAX_LOGGED_PER_STEP)) {
      const which = `${id}${name === null ? "" : ` (${quote(name)})`}${user === null ? "" : ` of ${quote(user)}`}`;
      report(`The schedule ${which} was refused: ${lastRefusal?.reason}`);
    }
    const more = refused.length - MAX_LOGGED_PER_STEP;
    if (more > 0) report(`${more} more schedules were refused. Each has the cause as its lastRefusal.`);
  }
}
