import { badInput, quote } from "../model/errors.js";
import { isJsonObject } from "../model/json/json.js";
import { formatDuration, parseDuration } from "../model/time/duration.js";
import { readGrantsFile } from "../server/access/grants-file.js";
import { DURATION_RANGES, NUMBER_RANGES, type Range } from "../server/settings.js";

/** The settings that are lengths of time, and so may also be given as text such as "10s". */
export type DurationSetting = keyof typeof DURATION_RANGES;

/** For these, 0 means no limit. */
const ZERO_ALLOWED: readonly string[] = ["maxPublishRate", "maxPublishByteRate", "maxLogBytes"];
/** The settings that are functions. Any other that has no default is a string. */
const FUNCTIONS: readonly string[] = ["authenticate", "authorize"];
/** The strings of which there may be several. */
const LISTS: readonly string[] = ["jwtSecret", "jwtOldSecret", "authorizeSecret"];

export type Options<Settings> = {
  [Name in keyof Settings]?: Name extends DurationSetting
    ? string | number
    : Name extends "grants"
      ? string | Settings[Name]
      : Settings[Name];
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
  if (name === "grants") return typeof given === "string" ? readGrantsFile(given) : given;
  if (name === "jwtRequire") return readRequiredClaims(given);
  if (LISTS.includes(name) && Array.isArray(given)) return readTexts(name, given);
  const wanted = FUNCTIONS.includes(name) ? "function" : kindOf(initial ?? "");
  if (given === "") throw badInput(`The option ${name} is empty.`);
  if (kindOf(given) !== wanted) throw badInput(`The option ${name} must be of the type ${wanted}.`);
  return given;
}

function readTexts(name: string, given: unknown): string[] {
  const texts = [given].flat();
  if (texts.length > 0 && texts.every((text) => typeof text === "string" && text !== "")) return texts as string[];
  throw badInput(`The option ${name} must be a string or a list of them, and none may be empty.`);
}

function readRequiredClaims(given: unknown): Record<string, string[]> {
  if (!isJsonObject(given)) throw badInput('The option jwtRequire must be an object, such as { client_id: "abc" }.');
  const entries = Object.entries(given).map(([claim, values]) => [claim, readTexts(`jwtRequire.${claim}`, values)]);
  return Object.fromEntries(entries);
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
