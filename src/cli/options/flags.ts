import { InvalidArgumentError, Option } from "commander";
import { formatBytes, parseBytes } from "../../model/bytes.js";
import { isNone } from "../../model/config/none.js";
import { badInput, messageOf } from "../../model/errors.js";
import { flagName } from "../../model/limits.js";
import { parseMoment } from "../../model/time/date-time.js";
import { durationWarning, formatDuration, parseDuration } from "../../model/time/duration.js";
import { warn } from "../output/output.js";

/** How one kind of value is read from a flag or a variable, and shown in the help. */
export interface ValueKind<Value> {
  placeholder: string;
  parse(text: string, earlier?: Value): Value;
  show(value: Value): string;
}

/** A flag named after `setting`, which a `TAILWATER_*` variable can also give. */
export function flag<Value>(setting: string, kind: ValueKind<Value>, initial: Value, description: string): Option {
  const parse = (text: string, earlier?: Value): Value => kind.parse(text.trim(), earlier);
  const option = parsedFlag(`${flagName(setting)} <${kind.placeholder}>`, description, parse);
  return option.env(variableName(setting)).default(initial, kind.show(initial));
}

export function withVariable(option: Option): Option {
  return option.env(variableName(option.attributeName()));
}

export function required(option: Option): Option {
  return withVariable(option).makeOptionMandatory();
}

/** Reads a flag that may be repeated. */
export function addText(text: string, earlier: string[] = []): string[] {
  return [...earlier, text];
}

/** Reads a flag that may be repeated, or hold several values. */
export function addWords(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.trim().split(/[\s,]+/)];
}

export function parsedFlag<Value>(
  flags: string,
  description: string,
  parse: (text: string, earlier: Value | undefined) => Value,
): Option {
  return new Option(flags, description).argParser((text: string, earlier: Value | undefined) => {
    try {
      return parse(text, earlier);
    } catch (error) {
      throw new InvalidArgumentError(messageOf(error));
    }
  });
}

export function timeFlag(flags: string, description: string): Option {
  return parsedFlag(flags, description, (text) => parseMoment(text, Date.now()));
}

/** A `timeFlag`'s value for the API, which would take the number of an instant before March 1973 for epoch seconds. */
export function toInstant(ms: number | undefined): Date | undefined {
  return ms === undefined ? undefined : new Date(ms);
}

export function variableName(setting: string): string {
  return `TAILWATER${flagName(setting).slice(1).replaceAll("-", "_").toUpperCase()}`;
}

/** Commander would take any value of a switch's variable as yes, "false" included. */
export function isSwitchedOn(variable: string): boolean {
  const value = (process.env[variable] ?? "").trim();
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(|0|false|no|off)$/i.test(value)) return false;
  throw badInput(`${variable} must be true or false.`);
}

export function text(placeholder: string): ValueKind<string> {
  return {
    placeholder,
    show: String,
    parse(given) {
      if (given === "") throw badInput("It is empty.");
      return given;
    },
  };
}

/** An empty value is refused, since an unset variable in a script must not pass for a choice. */
export function optionalText(placeholder: string): ValueKind<string | undefined> {
  return { placeholder, show: () => "none", parse: text(placeholder).parse };
}

/** For a limit that can be lifted, which is stored as 0. */
export function orNone(kind: ValueKind<number>): ValueKind<number> {
  return {
    placeholder: kind.placeholder,
    show: (value) => (value === 0 ? "none" : kind.show(value)),
    parse: (given, earlier) => (/^(0|none)$/i.test(given) ? 0 : kind.parse(given, earlier)),
  };
}

export function oneOf<Word extends string>(placeholder: string, words: readonly Word[]): ValueKind<Word> {
  return {
    placeholder,
    show: String,
    parse(given) {
      const word = words.find((each) => each === given.toLowerCase());
      if (word === undefined) throw badInput(`Give one of ${words.join(", ")}.`);
      return word;
    },
  };
}

export function wholeNumber(min: number, max: number): ValueKind<number> {
  return {
    placeholder: "number",
    show: String,
    parse(given) {
      if (/^\d+$/.test(given) && Number(given) >= min && Number(given) <= max) return Number(given);
      throw badInput(`Give a whole number from ${min} to ${max}.`);
    },
  };
}

export const count: ValueKind<number> = wholeNumber(1, 2 ** 31 - 1);

export const bytes: ValueKind<number> = { placeholder: "bytes", show: formatBytes, parse: parseBytes };

/** Stands for null, which commander would turn into empty text. */
export const NO_LIMIT = Symbol("no limit");

export function limitFlag(flags: string, description: string, parse: (text: string) => unknown): Option {
  return parsedFlag(flags, description, (text) => (isNone(text) ? NO_LIMIT : parse(text)));
}

/** Reads how long data is kept, and warns if that may be far shorter than was meant. */
export function keepingTime(
  setting: string,
  parse: (text: string) => number = parseDuration,
): (text: string) => number {
  return (given) => {
    const ms = parse(given);
    const warning = durationWarning(flagName(setting), given);
    if (warning !== undefined) warn(warning);
    return ms;
  };
}

export function duration(minMs: number, maxMs: number): ValueKind<number> {
  return {
    placeholder: "duration",
    show: formatDuration,
    parse(given) {
      const ms = parseDuration(given);
      if (ms >= minMs && ms <= maxMs) return ms;
      throw badInput(`Give a duration from ${formatDuration(minMs)} to ${formatDuration(maxMs)}.`);
    },
  };
}
