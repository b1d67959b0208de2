import { filter } from "../../model/config/filter-shape.js";
import type { Place } from "../../model/config/place.js";
import * as shapes from "../../model/config/shapes.js";
import { checkConsumerGrant, checkMayUseConsumer, unreadableTopics } from "../../model/consumers/access.js";
import { parseRateLimit } from "../../model/consumers/rate-limit-text.js";
import type { Filter } from "../../model/filter/filter.js";
import type { SelectionSpec } from "../../model/filter/selection.js";
import type { Caller } from "../../model/grants.js";
import { parseJson } from "../../model/json/parse.js";
import { checkConsumerName, checkPattern } from "../../model/topics/topics.js";
import { DEFAULTS, isPromiscuousByDefault } from "../../rules/consumers/consumers.js";
import type { ConsumerRow, ConsumerSettings } from "../../rules/ports/consumer-rows.js";
import { withAllowedReads } from "../access/caller-hook.js";
import { patternsToAsk } from "../access/permit.js";
import { type ConsumerInput, toChanges } from "../consumers/consumer-input.js";
import type { Consumers } from "../consumers/consumers.js";
import type { BrokerDeps } from "../deps.js";
import type { Log } from "../log/log.js";
import { type Change, checkRoomOfUser, countNew, type Section, type SectionFormat } from "./section.js";

type Entry = ConsumerInput & { topics: readonly string[] };
type Stored = Entry & { settings: SelectionSpec };

const { boolean, commaList, count, duration, orNone, record, text } = shapes;

type RateLimit = NonNullable<ConsumerInput["rateLimit"]>;
const rate = record<RateLimit>("RateLimitInput", { count: count(), per: shapes.durationWithUnit }, ["count", "per"]);
const rateOrText: shapes.Shape<RateLimit> = {
  ...rate,
  read(given, place) {
    if (typeof given !== "string") return rate.read(given, place);
    const parsed = place.check(() => parseRateLimit(given));
    return rate.read(rate.write(parsed), place);
  },
  schema: { anyOf: [rate.schema, { type: "string", pattern: "^[0-9]+ *(/|per)", examples: ["100/1m"] }] },
};

export const CONSUMERS: SectionFormat<Entry> = {
  name: "consumers",
  key: "name",
  shape: record<Entry>(
    "ConsumerInput",
    {
      name: text(checkConsumerName),
      topics: commaList(text(checkPattern)),
      filter: orNone(filter),
      promiscuous: boolean,
      unackedOnly: boolean,
      lastMessageId: shapes.id,
      ordering: shapes.oneOf("NONE", "KEY", "ALL"),
      ackTimeout: shapes.durationWithUnit,
      maxAttempts: orNone(count()),
      backoff: commaList(duration),
      maxInFlight: count(),
      deleteWhenIdle: orNone(shapes.durationWithUnit),
      rateLimit: orNone(rateOrText),
      paused: boolean,
    },
    ["name", "topics"],
  ),
};

export class ConsumerSection implements Section<Entry, Stored> {
  readonly format = CONSUMERS;
  readonly defaults: Partial<Entry>;
  readonly uncompared = ["lastMessageId"] as const;

  constructor(
    private readonly deps: BrokerDeps,
    private readonly log: Log,
    private readonly consumers: Consumers,
  ) {
    const maxInFlight = Math.min(DEFAULTS.maxInFlight, deps.settings.maxInFlight);
    this.defaults = toInput({ ...DEFAULTS, maxInFlight, promiscuous: true });
  }

  /** Leaves out one that takes only another user's messages, since no configuration could make it again. */
  async *list(caller: Caller): AsyncIterable<Stored> {
    const isAnothersOwn = ({ promiscuous, user }: SelectionSpec): boolean =>
      !promiscuous && user !== null && user !== caller.user;
    for await (const rows of this.consumers.usableBy(caller, ""))
      yield* rows.filter((row) => !isAnothersOwn(row.settings)).map(toStored);
  }

  /** Programs make temporary consumers as they run, and those go by themselves. */
  isPruned({ deleteWhenIdle }: Stored): boolean {
    return deleteWhenIdle === null;
  }

  async find(_: Caller, names: readonly string[]): Promise<(Stored | undefined)[]> {
    const rows = await Promise.all(names.map((name) => this.deps.store.reads.consumer(name)));
    return rows.map((row) => row && toStored(row));
  }

  async resolve(applier: Caller, given: Entry, before: Stored | undefined, place: Place): Promise<Entry> {
    const { name, topics, lastMessageId } = given;
    place.at("name").check(() => checkConsumerGrant(applier, name));
    const asked = place.at("topics").check(() => patternsToAsk(applier, topics, this.deps.settings));
    const held = before === undefined ? [] : unreadableTopics(applier, before.settings);
    const caller = await withAllowedReads(applier, [...asked, ...held]);
    const { promiscuous = isPromiscuousByDefault(caller, topics) } = given;
    if (before !== undefined) place.at("name").check(() => checkMayUseConsumer(caller, before));
    const user = before === undefined ? caller.user : before.settings.user;
    const settings = { ...DEFAULTS, topics, promiscuous: promiscuous === true, user };
    place.at("topics").check(() => checkMayUseConsumer(caller, { name, settings }));

    const entry = { ...this.defaults, ...given, promiscuous };
    for (const [setting, value] of Object.entries(entry)) {
      place.at(setting).check(() => toChanges({ name, [setting]: value }, this.deps.settings));
    }
    if (before === undefined && lastMessageId != null) {
      await this.log.requested(lastMessageId, null).catch((error) => {
        throw place.at("lastMessageId").blame(error);
      });
    }
    return entry;
  }

  checkRoom(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void> {
    return checkRoomOfUser(this.deps, caller, "consumers", countNew(changes));
  }

  /** Those that start in the past come first, since they make retention keep messages that the others have no need of. */
  async write(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void> {
    const rank = ({ before, after }: Change<Entry, Stored>): number =>
      before !== undefined ? 2 : after?.lastMessageId == null ? 1 : 0;
    for (const { after } of changes.toSorted((a, b) => rank(a) - rank(b))) {
      if (after !== undefined) await this.consumers.put(caller, after);
    }
  }

  async finish(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void> {
    for (const { before, after } of changes) if (before && !after) await this.consumers.delete(caller, before.name);
  }
}

function toStored({ name, settings }: ConsumerRow): Stored {
  return { name, topics: settings.topics, ...toInput(settings), settings };
}

function toInput(
  settings: Omit<ConsumerSettings, "topics" | "user">,
): Required<Omit<ConsumerInput, "name" | "topics" | "lastMessageId">> {
  const { filterText, rateLimit } = settings;
  return {
    filter: filterText === null ? null : (parseJson(filterText) as Filter),
    promiscuous: settings.promiscuous,
    unackedOnly: settings.unackedOnly,
    ordering: settings.ordering,
    ackTimeout: settings.ackTimeoutMs,
    maxAttempts: settings.maxAttempts,
    backoff: settings.backoffMs,
    maxInFlight: settings.maxInFlight,
    deleteWhenIdle: settings.deleteWhenIdleMs,
    rateLimit: rateLimit && { count: rateLimit.count, per: rateLimit.perMs },
    paused: settings.paused,
  };
}
