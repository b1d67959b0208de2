import type { ScheduleRefusal, ScheduleState } from "../../model/schedules/schedule.js";
import { nextDueTime } from "../../model/schedules/timing.js";
import { loadRevocations } from "../access/revocations.js";
import { type Command, type Failure, logLock, type Outcome, oneByOne, refusal } from "../command.js";
import type { Schedule, ScheduleBudget } from "../ports/schedule-rows.js";
import type { Tx } from "../ports/tx.js";
import type { Draft } from "../publish/draft.js";
import { throwIfLogIsFull } from "../publish/log-size.js";
import { type Appended, publish } from "../publish/publish.js";
import { ScheduleChanges } from "./schedule-changes.js";
import {
  makeDueAgain,
  needsVerdict,
  type Occurrence,
  occurrenceOf,
  postpone,
  type Verdict,
  withoutPostponement,
} from "./verdicts.js";

export interface DueRequest extends ScheduleBudget {
  /** The verdicts on occurrences that earlier steps postponed. */
  verdicts: readonly Verdict[];
  hasRateLimit: boolean;
  maxLogBytes: number;
}

export interface DueStep {
  /** In the order of the log. */
  published: { draft: Draft; dueAt: number; answer: Appended }[];
  /** Each has the refusal as its `lastRefusal`. */
  refused: ScheduleState[];
  /** The broker owes a verdict on each. */
  postponed: Occurrence[];
  /** When the next step has work, which may be now. */
  schedulesDueAt: number | null;
}

/** How long a schedule that ended in a refusal stays, for its maker to see. */
const KEEP_ENDED_MS = 7 * 24 * 3_600_000;
const TOKEN_REVOKED = {
  code: "UNAUTHENTICATED",
  message: "The token that put this schedule has been revoked. Put it again with another.",
} as const;

/**
 * Publishes the schedules that have been due longest, and moves each on or deletes it. Both happen in one transaction
 * under the log's lock, so each occurrence is stored once, however many brokers try and whenever one dies.
 */
export const publishDueSchedules: Command<DueRequest, DueStep> = {
  ...oneByOne(logLock, publishDue),
  needsRoom: true,
};

async function publishDue(tx: Tx, request: DueRequest, now: number): Promise<DueStep> {
  const { limit, maxBytes, hasRateLimit } = request;
  const log = await tx.logState();
  const hasWork = request.verdicts.length > 0 || (log.schedulesDueAt !== null && log.schedulesDueAt <= now);
  if (hasWork) throwIfLogIsFull(log, request.maxLogBytes);
  const verdicts = await makeDueAgain(tx, request.verdicts);
  const { schedulesDueAt } = await tx.logState();
  const step: DueStep = { published: [], refused: [], postponed: [], schedulesDueAt };
  if (schedulesDueAt === null || schedulesDueAt > now) return step;

  const schedules = await tx.dueSchedules(schedulesDueAt, now, { limit, maxBytes });
  const tokens = schedules.flatMap(({ message }) => message.makerToken ?? []);
  const revocations = await loadRevocations(tx, tokens);
  // Judged as of the put, so that a schedule cannot wait out a revocation that expires.
  const isRevoked = ({ message: { makerToken } }: Schedule): boolean =>
    makerToken !== null && revocations.reasonToRefuse(makerToken, makerToken.usedAt) !== undefined;
  const actionOf = (schedule: Schedule): "delete" | "publish" | "refuse" | "postpone" => {
    if (schedule.hasEnded) return "delete";
    if (isRevoked(schedule)) return "refuse";
    const verdict = verdicts.get(schedule.id);
    if (verdict?.topic === schedule.message.topic) return verdict.refusal === null ? "publish" : "refuse";
    return needsVerdict(schedule, hasRateLimit) ? "postpone" : "publish";
  };
  const toPublish = schedules.filter((schedule) => actionOf(schedule) === "publish");
  const calls = toPublish.map(({ message }) => ({ input: { drafts: [message], origin: null }, now }));
  const [changes, outcomes] = await Promise.all([ScheduleChanges.load(tx, schedules), publish.run(tx, calls)]);

  let outcomeIndex = 0;
  for (const schedule of schedules) {
    const { message, ...stored } = schedule;
    const action = actionOf(schedule);
    if (action === "delete") changes.delete(stored);
    else if (action === "postpone") {
      step.postponed.push(occurrenceOf(schedule));
      changes.update(stored, postpone(stored, now));
    } else if (action === "refuse") {
      // It ends, as a refused stream does. Otherwise the application would be asked about it for ever.
      const failure = isRevoked(schedule)
        ? TOKEN_REVOKED
        : ({ code: "FORBIDDEN", message: verdicts.get(stored.id)?.refusal as string } as const);
      const state = ended(refused(stored, { failure }, now), now);
      step.refused.push(state);
      changes.update(stored, state);
    } else {
      const before = withoutPostponement(stored);
      const outcome = outcomes[outcomeIndex++] as Outcome<Appended>;
      if ("value" in outcome) step.published.push({ draft: message, dueAt: before.dueAt, answer: outcome.value });
      const state = moveOn("value" in outcome ? published(before, outcome.value) : refused(before, outcome, now), now);
      const isRefused = state.refusedCount > before.refusedCount;
      if (isRefused) step.refused.push(state);
      if (state.hasEnded && !isRefused) changes.delete(before);
      else changes.update(before, state);
    }
  }
  step.schedulesDueAt = await changes.save(tx);
  return step;
}

function published(state: ScheduleState, { createdAt, ids }: Appended): ScheduleState {
  const lastMessageId = ids[0] as number;
  return { ...state, publishedCount: state.publishedCount + 1, lastPublishedAt: createdAt, lastMessageId };
}

function refused(
  state: ScheduleState,
  { failure }: { failure: Pick<Failure, "code" | "message"> },
  now: number,
): ScheduleState {
  const lastRefusal: ScheduleRefusal = { at: now, code: failure.code, reason: failure.message };
  return { ...state, refusedCount: state.refusedCount + 1, lastRefusal };
}

function ended(state: ScheduleState, now: number): ScheduleState {
  return { ...state, hasEnded: true, postponedFrom: null, dueAt: now + KEEP_ENDED_MS };
}

function moveOn(state: ScheduleState, now: number): ScheduleState {
  try {
    const dueAt = nextDueTime(state.timing, state.dueAt, now);
    return dueAt === null ? ended(state, now) : { ...state, dueAt };
  } catch (error) {
    // This version of Node may lack a time zone that another had. Failing here would hold up every other schedule.
    return ended(refused(state, refusal(error), now), now);
  }
}
