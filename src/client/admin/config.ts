import { parseJson } from "../../model/json/parse.js";
import { documentFor } from "../fields.js";
import type { Session } from "../session.js";
import type { CallOptions, Duration, Filter, Instant, PublishInput } from "../types.js";
import type { ConsumerInput, PolicyInput } from "./types.js";

/** What a configuration file holds. A section that is left out is left alone. */
export interface Config {
  /** SDL, as `putTypes` takes it. */
  types?: string;
  policies?: readonly (Omit<PolicyInput, "maxBytes"> & { maxBytes?: number | string | null })[];
  consumers?: readonly ConsumerConfig[];
  schedules?: readonly ScheduleConfig[];
}

export interface ConsumerConfig extends Omit<ConsumerInput, "topics" | "filter" | "rateLimit"> {
  topics: readonly string[];
  /** Text is the short form, such as `payload.total > 100`. */
  filter?: Filter | string | null;
  /** Text is such as `100/1m`. */
  rateLimit?: ConsumerInput["rateLimit"] | string;
}

export interface ScheduleConfig {
  name: string;
  message: PublishInput;
  /** Once it has passed, the schedule is not made. */
  at?: Instant;
  every?: Duration;
  cron?: string;
  timeZone?: string;
}

export interface ApplyOptions extends CallOptions {
  /** Checks and compares, and changes nothing. */
  dryRun?: boolean;
  /** Deletes what the configuration's sections do not list. */
  prune?: boolean;
  /** Puts the types although they would break readers, publishers or stored messages. */
  force?: boolean;
}

export interface ConfigChange {
  section: keyof Config;
  /** A name, or a policy's pattern. */
  name: string;
  action: "CREATE" | "UPDATE" | "DELETE";
  /** The settings that differ. One that is absent is not set. */
  before: Record<string, unknown>;
  after: Record<string, unknown>;
}

export interface ApplyResult {
  changes: ConfigChange[];
  warnings: { path: (string | number)[]; message: string }[];
}

export interface ExportOptions extends CallOptions {
  /** Default: all that the caller may list. */
  sections?: readonly (keyof Config)[];
}

const APPLY = documentFor(
  "mutation",
  "apply",
  { config: "JSON!", dryRun: "Boolean", prune: "Boolean", force: "Boolean" },
  "changes { section name action beforeText afterText } warnings { path message }",
);
const EXPORT = documentFor("query", "configText", { sections: "[String!]" });

type Answer = Omit<ApplyResult, "changes"> & {
  changes: (Omit<ConfigChange, "before" | "after"> & { beforeText: string; afterText: string })[];
};

export async function apply(
  session: Session,
  config: Config,
  { signal, dryRun, prune, force }: ApplyOptions,
): Promise<ApplyResult> {
  const variables = { config: config ?? {}, dryRun, prune, force };
  const { changes, warnings } = await session.change<Answer>("repeatable", APPLY, variables, signal);
  const settingsIn = (text: string): ConfigChange["before"] => parseJson(text) as ConfigChange["before"];
  return {
    changes: changes.map(({ beforeText, afterText, ...change }) => ({
      ...change,
      before: settingsIn(beforeText),
      after: settingsIn(afterText),
    })),
    warnings,
  };
}

export async function exportConfig(session: Session, { signal, sections }: ExportOptions): Promise<Config> {
  return parseJson(await session.repeatable<string>(EXPORT, { sections }, signal)) as Config;
}
