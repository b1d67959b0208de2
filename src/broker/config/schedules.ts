import type { Place } from "../../model/config/place.js";
import * as shapes from "../../model/config/shapes.js";
import { refuseMisfit } from "../../model/event-types/check-message.js";
import type { Caller } from "../../model/grants.js";
import { isJsonObject, type Json } from "../../model/json/json.js";
import { parseJson } from "../../model/json/parse.js";
import { DEFAULT_CONTENT_TYPE, NO_HEADERS } from "../../model/message.js";
import { checkName, occurrenceTime } from "../../model/schedules/schedule.js";
import { toTiming } from "../../model/schedules/timing.js";
import { checkOwner } from "../../model/topics/policy.js";
import type { Schedule, ScheduledMessage } from "../../rules/ports/schedule-rows.js";
import type { PutScheduleRequest } from "../../rules/schedules/schedules.js";
import type { HookedCaller } from "../access/caller-hook.js";
import { pendingAllow, topicsToAsk } from "../access/publish-access.js";
import type { RevokedTokens } from "../access/revoked-tokens.js";
import { type BrokerDeps, plainCaller } from "../deps.js";
import type { Log } from "../log/log.js";
import { type PublishInput, toDraft } from "../publish/drafts.js";
import type { Quotas } from "../quotas.js";
import { type ScheduleInput, toPutRequest } from "../schedules/schedule-input.js";
import type { ScheduleTimer } from "../schedules/schedule-timer.js";
import {
  type Change,
  checkRoomOfUser,
  countNew,
  type Section,
  type SectionFormat,
  type TopicRules,
} from "./section.js";

type Entry = Omit<ScheduleInput, "idempotencyKey"> & { name: string };
type Stored = Entry & { user: string | null };

const { boolean, durationWithUnit, json, record, text } = shapes;
const SCHEDULES_PER_READ = { limit: 256, maxBytes: 1024 * 1024 };

const headers: shapes.Shape<Json> = {
  ...json,
  read(given, place) {
    if (!isJsonObject(given)) throw shapes.wrongKind(given, place, "names with their values");
    for (const [name, value] of Object.entries(given)) text().read(value, place.at(name));
    return given;
  },
  schema: { type: "object", additionalProperties: { type: "string" } },
};

const after: shapes.Shape<number> = {
  ...shapes.duration,
  read(_, place) {
    throw place.mistake("This would count from each time that the file is applied. Give the time itself, with at.");
  },
  schema: { not: {} },
};

export const SCHEDULES: SectionFormat<Entry> = {
  name: "schedules",
  key: "name",
  shape: record<Entry>(
    "ScheduleInput",
    {
      name: text((name) => checkName("name", name)),
      at: shapes.instant,
      after,
      every: durationWithUnit,
      cron: text(),
      timeZone: text(),
      message: record<PublishInput>(
        "PublishInput",
        {
          topic: text(),
          key: text(),
          contentType: text(),
          headers,
          payload: json,
          owner: text(),
          public: boolean,
          ttl: durationWithUnit,
          idempotencyKey: text(),
          expectedLastId: shapes.id,
          close: boolean,
        },
        ["topic"],
      ),
    },
    ["name", "message"],
  ),
};

/** The caller's named schedules. An admin also manages those that are nobody's, which `serve --apply` makes. */
export class ScheduleSection implements Section<Entry, Stored> {
  readonly format = SCHEDULES;
  readonly defaults = {};

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly quotas: Quotas,
    private readonly timer: ScheduleTimer,
    private readonly revokedTokens: RevokedTokens,
  ) {}

  async *list(caller: Caller): AsyncIterable<Stored> {
    const names = new Set<string>();
    for (const user of ownersFor(caller)) {
      for (let afterId: number | undefined = 0; afterId !== undefined; ) {
        await this.log.scheduler.next();
        const query = { of: { user, namedOnly: true }, afterId, ...SCHEDULES_PER_READ };
        const page: Schedule[] = await this.deps.store.reads.schedules(query);
        const entries = page
          .flatMap((schedule) => this.#toStored(schedule) ?? [])
          .filter(({ name }) => !names.has(name));
        if (user !== null) for (const { name } of entries) names.add(name);
        yield* entries;
        afterId = page.at(-1)?.id;
      }
    }
  }

  /** Programs name their one-off schedules too, to debounce or to cancel them. */
  isPruned({ at }: Stored): boolean {
    return at === undefined;
  }

  find(caller: Caller, names: readonly string[]): Promise<(Stored | undefined)[]> {
    const findOne = async (name: string): Promise<Stored | undefined> => {
      const found = await Promise.all(ownersFor(caller).map((user) => this.deps.store.reads.schedule({ user, name })));
      return found.map((schedule) => schedule && this.#toStored(schedule)).find(Boolean);
    };
    return Promise.all(names.map(findOne));
  }

  async resolve(
    caller: HookedCaller,
    given: Entry,
    before: Stored | undefined,
    place: Place,
  ): Promise<Entry | undefined> {
    const { clock, settings } = this.deps;
    const { name, message, at, cron, timeZone, every } = given;
    const now = clock.now();
    if (every != null) place.at("every").check(() => toTiming({ every }, now));
    if (cron != null) place.at("cron").check(() => toTiming({ cron }, now));
    if (cron != null) place.at("timeZone").check(() => toTiming({ cron, timeZone }, now));
    place.check(() => toTiming(given, now));
    for (const [field, value] of Object.entries(message)) {
      place
        .at("message", field)
        .check(() => toDraft({ topic: message.topic, [field]: value }, pendingAllow(caller), settings));
    }
    const request = place.at("message").check(() => this.#toRequest(caller, { before, after: given }));
    await caller.hook?.require("publish", topicsToAsk(caller, [message]))?.catch((error) => {
      throw place.at("message", "topic").blame(error);
    });
    if (at == null || at > now) return { ...given, name, message: toInput(request.message) };
    // It may have been published already, and nothing records that. One that is still waiting is about to be.
    if (before?.at === at) return before;
    place.at("at").warn("This time has passed, so the schedule is not made.");
    return undefined;
  }

  checkRoom(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void> {
    return checkRoomOfUser(this.deps, caller, "schedules", countNew(changes));
  }

  checkUnder({ policies, types }: TopicRules, caller: Caller, change: Change<Entry, Stored>, place: Place): void {
    const { message, maxKeyBytes } = this.#toRequest(caller, change);
    place.at("message").check(() => checkOwner(policies.policyFor(message.topic), message));
    place.at("message", "payload").check(() => refuseMisfit(types, message, maxKeyBytes));
  }

  spend(caller: Caller, changes: readonly Change<Entry, Stored>[]): void {
    const puts = changes.filter(({ after }) => after !== undefined);
    this.quotas.spendOnPublish(
      caller.user,
      puts.map((change) => this.#toRequest(caller, change).message),
    );
  }

  async write(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void> {
    const { store, clock } = this.deps;
    for (const change of changes) {
      if (change.after === undefined) {
        const { user, name } = change.before as Stored;
        await store.run("deleteSchedule", { caller: plainCaller(caller), address: { user, name } }, clock.now());
        this.deps.audit(caller, "deleteSchedule", name);
      } else {
        const result = await store.run("putSchedule", this.#toRequest(caller, change), clock.now());
        if ("state" in result) this.timer.wakeBy(result.state.dueAt);
        this.deps.audit(caller, "putSchedule", change.after.name);
      }
    }
  }

  /** One whose token is revoked ends when it is next due, so `apply` puts it again, and `export` leaves it out. */
  #toStored(schedule: Schedule): Stored | undefined {
    const { makerToken } = schedule.message;
    return makerToken !== null && this.revokedTokens.refusalOf(makerToken) ? undefined : toStored(schedule);
  }

  /** A schedule that exists stays its maker's. `resolve` asks the application about its topic. */
  #toRequest(caller: HookedCaller, { before, after }: Change<Entry, Stored>): PutScheduleRequest {
    const { user, grants, hook, token } = caller;
    const maker = { user: before === undefined ? user : before.user, grants, hook, token };
    const request = toPutRequest(after as Entry, maker, this.deps.settings, this.deps.clock.now(), pendingAllow(maker));
    // Otherwise `serve --apply` could not start on a full log, which only a running broker can empty.
    return { ...request, maxLogBytes: 0 };
  }
}

function ownersFor({ user, grants }: Caller): (string | null)[] {
  return user !== null && grants.admin ? [user, null] : [user];
}

/** Undefined if it has no more occurrences. */
function toStored(schedule: Schedule): Stored | undefined {
  const { name, user, timing, hasEnded, message } = schedule;
  if (hasEnded) return undefined;
  const when =
    "after" in timing
      ? { at: occurrenceTime(schedule) }
      : "cron" in timing
        ? { ...timing, timeZone: timing.timeZone ?? undefined }
        : timing;
  return { name: name as string, user, ...when, message: toInput(message) };
}

/** Without what is at its default, so that two ways to write one message are equal. */
function toInput(message: ScheduledMessage): PublishInput {
  const { contentType, headersText, expectedLastId } = message;
  return {
    topic: message.topic,
    key: message.key ?? undefined,
    contentType: contentType === DEFAULT_CONTENT_TYPE ? undefined : contentType,
    headers: headersText === NO_HEADERS ? undefined : parseJson(headersText),
    payload: parseJson(message.payloadText) ?? undefined,
    owner: message.hasGivenOwner ? message.owner : undefined,
    public: message.isPublic || undefined,
    ttl: message.ttlMs ?? undefined,
    idempotencyKey: message.idempotencyKey ?? undefined,
    expectedLastId: expectedLastId === null ? undefined : String(expectedLastId),
    close: message.closesTopic || undefined,
  };
}
