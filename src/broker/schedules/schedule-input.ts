import { badInput } from "../../model/errors.js";
import { type Caller, mayAppend } from "../../model/grants.js";
import type { Limits } from "../../model/limits.js";
import { checkName } from "../../model/schedules/schedule.js";
import { repeats, type TimingInput, toTiming } from "../../model/schedules/timing.js";
import type { PutScheduleRequest } from "../../rules/schedules/schedules.js";
import { digestOf } from "../digest.js";
import { checkIdempotencyKey, type PublishInput, toDraft } from "../publish/drafts.js";
import type { PublishingCaller } from "../publish/messages.js";
import { withRequestTrace } from "../publish/request-trace.js";

export interface ScheduleInput extends TimingInput {
  name?: string | null;
  message: PublishInput;
  idempotencyKey?: string | null;
}

/** Stands where a publish's digest has its topic. No topic can be named so. */
const DIGEST_SCOPE = "$schedules";

/** Checks all that needs no data. The message gets the checks of a publish, under the grants of `granted`. */
export function toPutRequest(
  input: ScheduleInput,
  caller: PublishingCaller,
  limits: Limits,
  now: number,
  granted: Caller = caller,
): PutScheduleRequest {
  const { user } = caller;
  const { name = null, message: given, idempotencyKey = null } = input;
  const message = {
    ...toDraft(given, granted, limits),
    idempotencyKey: given.idempotencyKey ?? null,
    hasGivenOwner: given.owner != null,
    isPublic: given.public ?? false,
    makerClaims: null,
    makerToken: null,
  };
  if (name !== null) checkName("name", name);
  checkIdempotencyKey(idempotencyKey, limits);
  const timing = toTiming(input, now);
  if (repeats(timing)) checkRepeatable(given);

  // A stock client sends an unanswered operation again under the same id.
  const field = idempotencyKey === null ? caller.repeatable?.nextField(user).field : undefined;
  const key = field === undefined ? idempotencyKey : JSON.stringify([field, name, timing, message]);
  const callDigest = key === null ? null : digestOf(user, DIGEST_SCOPE, key);
  // After the digest, since a repeat may have another trace. A trace that every occurrence joined would never end.
  const traced = repeats(timing) ? given : withRequestTrace(given, caller.trace, limits);
  const stored = traced === given ? message : { ...message, ...toDraft(traced, granted, limits) };
  const makerToken = caller.token === undefined ? null : { ...caller.token, usedAt: now };
  const makerClaims = caller.hook === undefined || mayAppend(caller, message.topic) ? null : caller.hook.subject.claims;
  return {
    user,
    name,
    timing,
    message: { ...stored, makerClaims, makerToken },
    callDigest,
    maxSchedulesPerUser: limits.maxSchedulesPerUser,
    maxKeyBytes: limits.maxKeyBytes,
    maxLogBytes: limits.maxLogBytes,
  };
}

function checkRepeatable({ idempotencyKey, expectedLastId, close }: PublishInput): void {
  const refuse = (field: string, outcome: string): never => {
    throw badInput(`A repeating schedule's message cannot have ${field}: later occurrences would be ${outcome}.`);
  };
  if (idempotencyKey != null) refuse("an idempotencyKey", "dropped as duplicates of the first");
  if (expectedLastId != null) refuse("an expectedLastId", "refused, since the first changes the last id");
  if (close) refuse("close", "refused, since the first closes the topic");
}
