import type { Place } from "../../model/config/place.js";
import type { Shape } from "../../model/config/shapes.js";
import type { TypeSet } from "../../model/event-types/definitions.js";
import { type Caller, checkGrant } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import type { PolicyIndex } from "../../model/topics/policy.js";
import type { BrokerDeps } from "../deps.js";

/** One entry's change. It is new if it has no `before`, and is deleted if it has no `after`. */
export interface Change<Entry, Stored> {
  before: Stored | undefined;
  after: Entry | undefined;
}

/** What decides whether a topic takes a message. */
export interface TopicRules {
  policies: PolicyIndex;
  types: TypeSet;
}

/** One list of a configuration, as a file has it. */
export interface SectionFormat<Entry> {
  readonly name: string;
  /** The setting that tells its entries apart. */
  readonly key: keyof Entry & string;
  readonly shape: Shape<Entry>;
}

/** What one list of a configuration stands for on a broker. Only `write` and `finish` change anything. */
export interface Section<Entry, Stored extends Entry = Entry> {
  readonly format: SectionFormat<Entry>;
  /** Settings that an export leaves out. */
  readonly defaults: Partial<Entry>;
  /** Settings that are no part of the state, and so are not compared. */
  readonly uncompared?: readonly (keyof Entry & string)[];
  readonly needsAdmin?: boolean;

  /** What an export has. */
  list(caller: Caller): AsyncIterable<Stored>;
  /** Whether pruning deletes an entry of `list` that the configuration does not have. Default: yes. */
  isPruned?(entry: Stored): boolean;
  /** Those that exist, whether or not the caller may use them. */
  find(caller: Caller, keys: readonly string[]): Promise<(Stored | undefined)[]>;

  /** What the entry is to be, with its defaults, or undefined if it is not to exist. Throws all that `write` would. */
  resolve(caller: Caller, given: Entry, before: Stored | undefined, place: Place): Promise<Entry | undefined>;
  /** Throws if the changes together would pass a limit. */
  checkRoom(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void>;
  /** Throws if the policies or the types, as the configuration would leave them, refuse an entry that is made or changed. */
  checkUnder?(rules: TopicRules, caller: Caller, change: Change<Entry, Stored>, place: Place): void;
  /** Called before any section is written, and not in a dry run. Throws if the caller's rate does not allow them. */
  spend?(caller: Caller, changes: readonly Change<Entry, Stored>[]): void;
  write(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void>;
  /** For changes that are safest once every section has been written. */
  finish?(caller: Caller, changes: readonly Change<Entry, Stored>[]): Promise<void>;
}

export function countNew(changes: readonly Change<unknown, unknown>[]): number {
  return changes.filter(({ before }) => before === undefined).length;
}

export async function checkRoomOfUser(
  { store, clock, settings }: BrokerDeps,
  { user }: Caller,
  kind: "consumers" | "schedules",
  added: number,
): Promise<void> {
  if (user === null || added === 0) return;
  const limit = kind === "consumers" ? "maxConsumersPerUser" : "maxSchedulesPerUser";
  const total = (await store.run("countOwned", { user }, clock.now()))[kind] + added;
  if (total <= settings[limit]) return;
  throw limitExceeded(settings, limit, `The user would have ${total} ${kind}`, "Delete some first.");
}

export function checkMayList(section: { format: { name: string }; needsAdmin?: boolean }, caller: Caller): void {
  if (section.needsAdmin) checkGrant(caller, "admin", `list ${section.format.name}`);
}
