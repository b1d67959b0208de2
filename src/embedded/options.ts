import { parseDuration } from "../model/duration.js";
import { badInput, quote } from "../model/errors.js";

/** The settings that are lengths of time, and so may also be given as text such as "10s". */
export type DurationSetting =
  | "dbTimeout"
  | "pollInterval"
  | "cleanupInterval"
  | "resumeWindow"
  | "maxHold"
  | "maxWait"
  | "heartbeat"
  | "authTimeout";
const DURATIONS: readonly string[] = [
  "dbTimeout",
  "pollInterval",
  "cleanupInterval",
  "resumeWindow",
  "maxHold",
  "maxWait",
  "heartbeat",
  "authTimeout",
] satisfies DurationSetting[];
const CAN_BE_ZERO: readonly string[] = ["port", "maxHold", "maxPublishRate", "maxPublishByteRate"];
/** Any other setting that has no default is text. */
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
    if (given === undefined) continue;
    const value = DURATIONS.includes(name) ? parseDuration(given) : given;
    const least = CAN_BE_ZERO.includes(name) ? 0 : 1;
    const wanted = FUNCTIONS.includes(name) ? "function" : kindOf(settings[name] ?? "");
    if (value === "") throw badInput(`The option ${name} is empty.`);
    if (kindOf(value) !== wanted || (typeof value === "number" && !(Number.isSafeInteger(value) && value >= least))) {
      throw badInput(
        `The option ${name} must be ${wanted === "number" ? `a whole number from ${least}` : `of the type ${wanted}`}.`,
      );
    }
    settings[name] = value;
  }
  return settings as Settings;
}

function kindOf(value: unknown): string {
  return Array.isArray(value) ? "array" : typeof value;
}
