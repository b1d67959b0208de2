import { badInput, quote } from "../model/errors.js";
import { formatDuration, parseDuration } from "../model/time/duration.js";
import { DURATION_RANGES, NUMBER_RANGES, type Range } from "../server/settings.js";

/** The settings that are lengths of time, and so may also be given as text such as "10s". */
export type DurationSetting = keyof typeof DURATION_RANGES;

/** For these, 0 means no limit. */
const ZERO_ALLOWED: readonly string[] = ["maxPublishRate", "maxPublishByteRate"];
/** The settings that are functions. Any other that has no default is a string. */
const FUNCTIONS: readonly string[] = ["authenticate"];

export type Options<Settings> = {
  [Name in keyof Settings]?: Name extends DurationSetting ? string | number : Settings[Name];
};

/** The defaults with the given options over them. A misspelt or impossible one is refused, and not ignored. */
export function withOptions<Settings extends object>(defaults: Settings, options: Options<Settings>): Settings {
  const settings = { ...defaults } as Record<string, unknown>;
  for (const [name, given] of Object.entries(options)) {
    if (!Object.hasOwn(defaults, name))
      throw badInput(`${quote(name)} is not an option. There are ${Object.keys(defaults).join(", ")}.`);
    if (given !== undefined) settings[name] = readOption(name, given, settings[name]);
  }
  return settings as Settings;
}

function readOption(name: string, given: unknown, initial: unknown): unknown {
  if (name in DURATION_RANGES) return readDuration(name as DurationSetting, given);
  if (typeof initial === "number") return readNumber(name, given);
  const wanted = FUNCTIONS.includes(name) ? "function" : kindOf(initial ?? "");
  if (given === "") throw badInput(`The option ${name} is empty.`);
  if (kindOf(given) !== wanted) throw badInput(`The option ${name} must be of the type ${wanted}.`);
  return given;
}

function readDuration(name: DurationSetting, given: unknown): number {
  const [least, most] = DURATION_RANGES[name];
  const ms = parseDuration(given);
  if (ms >= least && ms <= most) return ms;
  throw badInput(`The option ${name} must be a duration from ${formatDuration(least)} to ${formatDuration(most)}.`);
}

function readNumber(name: string, given: unknown): number {
  const range = (NUMBER_RANGES as Record<string, Range>)[name];
  const [least, most] = range ?? [ZERO_ALLOWED.includes(name) ? 0 : 1, Number.MAX_SAFE_INTEGER];
  if (typeof given === "number" && Number.isInteger(given) && given >= least && given <= most) return given;
  throw badInput(`The option ${name} must be a whole number from ${least}${range ? ` to ${most}` : ""}.`);
}

function kindOf(value: unknown): string {
  return Array.isArray(value) ? "array" : typeof value;
}
