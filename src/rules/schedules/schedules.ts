import { refuseMisfit } from "../../model/event-types/check-message.js";
import type { Caller } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import {
  checkMayUseSchedule,
  NEVER_DUE_YET,
  occurrenceTime,
  type ScheduleAddress,
  type ScheduleState,
} from "../../model/schedules/schedule.js";
import { firstDueTime, keepsDueTime, type Timing } from "../../model/schedules/timing.js";
import { checkOwner } from "../../model/topics/policy.js";
import { type Command, logLock, type Outcome, refusal } from "../command.js";
import { loadTypes } from "../event-types/event-types.js";
import type { ScheduledMessage } from "../ports/schedule-rows.js";
import type { DedupeKey } from "../ports/tx.js";
import { throwIfLogIsFull } from "../publish/log-size.js";
import { loadPolicies } from "../retention/policies.js";
import { ScheduleChanges } from "./schedule-changes.js";

export interface PutScheduleRequest {
  user: string | null;
  name: string | null;
  timing: Timing;
  message: ScheduledMessage;
  /** Set if a repeat of this call is to be recognised. */
  callDigest: string | null;
  maxSchedulesPerUser: number;
  maxKeyBytes: number;
  maxLogBytes: number;
}

/** A repeat changes nothing, and gets the id that the first call got. That schedule may be gone by now. */
export type PutScheduleResult = { state: ScheduleState } | { firstId: number };

const REPEAT_WINDOW_MS = 24 * 3_600_000;

/** Makes a schedule, or replaces the user's one of the same name, which keeps its id and its history. */
export const putSchedule: Command<PutScheduleRequest, PutScheduleResult> = {
  lock: logLock,
  needsRoom: true,
  async run(tx, calls) {
    const requests = calls.map(({ input }) => input);
    const [log, changes, stored, storedKeys] = await Promise.all([
      tx.logState(),
      ScheduleChanges.load(tx, requests),
      tx.schedulesByName(requests.flatMap(({ user, name }) => (name === null ? [] : { user, name }))),
      tx.dedupeKeys(requests.flatMap(({ callDigest }) => callDigest ?? [])),
    ]);
    const policies = requests.some(({ message }) => message.owner === null) ? await loadPolicies(tx, log) : undefined;
    const types = await loadTypes(tx, log);
    const named = new Map(stored.map((state) => [keyOf(state), state]));
    const keys = new Map(storedKeys.map((key) => [key.digest, key]));
    const newKeys = new Map<string, DedupeKey>();
    let lastId = log.lastScheduleId;

    const put = (request: PutScheduleRequest, now: number): PutScheduleResult => {
      const { user, name, timing, message, callDigest: digest } = request;
      const first = digest === null ? undefined : (newKeys.get(digest) ?? keys.get(digest));
      if (first !== undefined && first.expiresAt > now) return { firstId: first.messageId };
      if (policies !== undefined) checkOwner(policies.policyFor(message.topic), message);
      refuseMisfit(types, message, request.maxKeyBytes);

      const before = named.get(keyOf(request));
      const isKept = before !== undefined && !before.hasEnded && keepsDueTime(before.timing, timing);
      const dueAt = isKept ? occurrenceTime(before) : firstDueTime(timing, now);
      if (before === undefined) {
        // Not a replacement, which adds nothing. An application may put its schedules before it starts its workers.
        throwIfLogIsFull(log, request.maxLogBytes);
        checkRoom(request, changes);
        // Like messages' ids these start from the time, so that a restored database does not give one out again.
        lastId = Math.max(lastId + 1, Math.floor(now * 1000));
      }
      const history = before ?? { ...NEVER_DUE_YET, id: lastId, user, name, createdAt: now };
      const state: ScheduleState = { ...history, timing, dueAt, postponedFrom: null, hasEnded: false };
      changes.put(before, { ...state, message });
      if (name !== null) named.set(keyOf(state), state);
      if (digest !== null) newKeys.set(digest, { digest, messageId: state.id, expiresAt: now + REPEAT_WINDOW_MS });
      return { state };
    };

    const outcomes = calls.map(({ input, now }) => attempt(() => put(input, now)));
    await Promise.all([changes.save(tx), tx.saveDedupeKeys([...newKeys.values()])]);
    return outcomes;
  },
};

function checkRoom(request: PutScheduleRequest, changes: ScheduleChanges): void {
  const count = request.user === null ? null : changes.countOf(request.user);
  if (count === null || count < request.maxSchedulesPerUser) return;
  const advice = "Delete some, or wait until some have been published.";
  throw limitExceeded(request, "maxSchedulesPerUser", `The user has ${count} schedules`, advice);
}

/** False if there was none. An occurrence is either published before this, or never. */
export const deleteSchedule: Command<{ caller: Caller; address: ScheduleAddress }, boolean> = {
  lock: logLock,
  async run(tx, calls) {
    const addresses = calls.map(({ input }) => input.address);
    const found = await Promise.all([
      tx.schedulesById(addresses.flatMap((address) => ("id" in address ? address.id : []))),
      tx.schedulesByName(addresses.flatMap((address) => ("id" in address ? [] : address))),
    ]);
    const byId = new Map(found.flat().map((state) => [state.id, state]));
    const idsByName = new Map(found[1].map((state) => [keyOf(state), state.id]));
    const changes = await ScheduleChanges.load(tx, found.flat());
    const outcomes = calls.map(({ input: { caller, address } }) =>
      attempt(() => {
        const id = "id" in address ? address.id : idsByName.get(keyOf(address));
        const state = id === undefined ? undefined : byId.get(id);
        if (state === undefined) return false;
        checkMayUseSchedule(caller, state);
        changes.delete(state);
        return byId.delete(state.id);
      }),
    );
    if (found.flat().length > 0) await changes.save(tx);
    return outcomes;
  },
};

function keyOf({ user, name }: Pick<ScheduleState, "user" | "name">): string {
  return JSON.stringify([user, name]);
}

function attempt<Output>(decide: () => Output): Outcome<Output> {
  try {
    return { value: decide() };
  } catch (error) {
    return refusal(error);
  }
}
