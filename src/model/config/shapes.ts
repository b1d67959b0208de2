// The kinds of value in a configuration. Each is read, written and described to editors in one place.

import damerauLevenshtein from "damerau-levenshtein";
import { formatBytes, parseBytes } from "../bytes.js";
import { quote } from "../errors.js";
import { isNumber } from "../json/compare.js";
import { isJsonObject, type Json, type JsonObject, stringifyJson, toDouble } from "../json/json.js";
import { formatDateTime, parseDateTime } from "../time/date-time.js";
import { durationWarning, formatDuration, parseDuration } from "../time/duration.js";
import { isNone, NONE_WORDS } from "./none.js";
import type { Place } from "./place.js";

export interface Shape<Value> {
  /** Throws a mistake that names its place. */
  read(given: Json, place: Place): Value;
  /** `read` gives the same value back. */
  write(value: Value): Json;
  /** JSON Schema, draft 7. It accepts what `write` gives, and the spellings that the manual shows. */
  readonly schema: JsonObject;
}

export const json: Shape<Json> = { read: (given) => given, write: (value) => value, schema: {} };

/** `check` throws if the text is not valid. */
export function text(check?: (value: string) => void): Shape<string> {
  return {
    read(given, place) {
      if (typeof given !== "string") throw wrongKind(given, place, "text");
      place.check(() => check?.(given));
      return given;
    },
    write: (value) => value,
    schema: { type: "string" },
  };
}

/** A message's id, which YAML takes for a number. */
export const id: Shape<string> = {
  read: (given, place) => (isNumber(given) ? stringifyJson(given) : text().read(given, place)),
  write: (value) => value,
  schema: { type: ["string", "integer"] },
};

export const boolean: Shape<boolean> = {
  read(given, place) {
    if (typeof given === "boolean") return given;
    throw wrongKind(given, place, "true or false");
  },
  write: (value) => value,
  schema: { type: "boolean" },
};

/** By default, up to what GraphQL's Int can give back. */
export function count(maximum = 2 ** 31 - 1): Shape<number> {
  return {
    read(given, place) {
      const value = isNumber(given) ? toDouble(given) : Number.NaN;
      if (Number.isInteger(value) && value >= 1 && value <= maximum) return value;
      throw wrongKind(given, place, `a whole number from 1 to ${maximum}`);
    },
    write: (value) => value,
    schema: { type: "integer", minimum: 1, maximum },
  };
}

export const bytes: Shape<number> = {
  read: (given, place) =>
    typeof given === "string"
      ? place.check(() => parseBytes(given))
      : count(Number.MAX_SAFE_INTEGER).read(given, place),
  write: (value) => (value % 1000 === 0 || value % 1024 === 0 ? formatBytes(value) : value),
  schema: { type: ["integer", "string"], minimum: 1, examples: ["512MiB"] },
};

export const duration: Shape<number> = {
  read: (given, place) => place.check(() => parseDuration(toDouble(given))),
  write: formatDuration,
  schema: { type: ["string", "number"], minimum: 0, examples: ["30s", "5m", "7d"] },
};

/** A duration for which a missing unit would cost data, or flood a topic. */
export const durationWithUnit: Shape<number> = {
  ...duration,
  read(given, place) {
    const ms = duration.read(given, place);
    const warning = durationWarning("The value", toDouble(given) as string | number);
    if (warning !== undefined) place.warn(warning);
    return ms;
  },
};

export const instant: Shape<number> = {
  read: (given, place) => place.check(() => parseDateTime(toDouble(given))),
  write: formatDateTime,
  schema: { type: ["string", "number"], examples: ["2030-01-31T09:00:00Z"] },
};

/** Also takes the command's spelling, such as drop-oldest. */
export function oneOf<Word extends string>(...words: Word[]): Shape<Word> {
  return {
    read(given, place) {
      const word = words.find((each) => typeof given === "string" && each === given.toUpperCase().replace("-", "_"));
      if (word === undefined) throw wrongKind(given, place, `one of ${words.join(", ")}`);
      return word;
    },
    write: (value) => value,
    schema: { enum: [...words, ...words.map((word) => word.toLowerCase().replace("_", "-"))] },
  };
}

export function orNone<Value>(shape: Shape<Value>): Shape<Value | null> {
  return {
    read: (given, place) => (given === null || isNone(given) ? null : shape.read(given, place)),
    write: (value) => (value === null ? null : shape.write(value)),
    schema: { anyOf: [shape.schema, { enum: [null, ...NONE_WORDS] }] },
  };
}

/** As in GraphQL, one item stands for a list of it. */
export function list<Item>(item: Shape<Item>): Shape<readonly Item[]> {
  return {
    read: (given, place) =>
      Array.isArray(given) ? given.map((each, index) => item.read(each, place.at(index))) : [item.read(given, place)],
    write: (items) => items.map((each) => item.write(each)),
    schema: { anyOf: [{ type: "array", items: item.schema }, item.schema] },
  };
}

/** As in a flag, text with commas stands for a list. Read whole, "1s,5s" would be one wait of six seconds. */
export function commaList<Item>(item: Shape<Item>): Shape<readonly Item[]> {
  const items = list(item);
  const split = (given: string): string[] => given.split(",").map((part) => part.trim());
  return {
    ...items,
    read: (given, place) => items.read(typeof given === "string" && given.includes(",") ? split(given) : given, place),
  };
}

type Fields<Row> = { [Name in keyof Row]-?: Shape<Exclude<Row[Name], undefined>> | Shape<NonNullable<Row[Name]>> };

/** `title` names the input of schema.graphql that describes its fields. */
export function record<Row>(title: string, fields: Fields<Row>, required: (keyof Row & string)[]): Shape<Row> {
  const shapes = Object.entries(fields) as [keyof Row & string, Shape<unknown>][];
  const names = shapes.map(([name]) => name);
  return {
    read(given, place) {
      if (!isJsonObject(given)) throw wrongKind(given, place, `settings such as ${names[0]}`);
      const unknown = Object.keys(given).find((name) => !Object.hasOwn(fields, name));
      if (unknown !== undefined)
        throw place.at(unknown).mistake(`There is no such setting. ${suggest(unknown, names)}`);
      const missing = required.find((name) => given[name] === undefined);
      if (missing !== undefined) throw place.mistake(`${missing} is missing.`);
      const present = shapes.filter(([name]) => given[name] !== undefined);
      return Object.fromEntries(
        present.map(([name, shape]) => [name, shape.read(given[name] as Json, place.at(name))]),
      ) as Row;
    },
    write: (row) =>
      Object.fromEntries(
        shapes.flatMap(([name, shape]) => (row[name] === undefined ? [] : [[name, shape.write(row[name])]])),
      ),
    schema: {
      title,
      type: "object",
      properties: Object.fromEntries(shapes.map(([name, shape]) => [name, shape.schema])),
      required,
      additionalProperties: false,
    },
  };
}

/** The nearest of `names` if `given` looks like a typo of it, or else all of them. */
export function suggest(given: string, names: readonly string[]): string {
  const plain = given.slice(0, 64).toLowerCase().replace(/[-_ ]/g, "");
  const distance = (name: string): number => damerauLevenshtein(plain, name.toLowerCase()).steps;
  const [nearest = ""] = names.toSorted((a, b) => distance(a) - distance(b));
  const isNear = distance(nearest) <= Math.ceil(nearest.length / 3);
  return isNear ? `Did you mean ${nearest}?` : `Choose from ${names.join(", ")}.`;
}

export function wrongKind(given: Json, place: Place, wanted: string): Error {
  const isScalar = !Array.isArray(given) && !isJsonObject(given);
  const shown =
    typeof given === "string" ? `the text ${quote(given)}` : isScalar ? stringifyJson(given).slice(0, 64) : undefined;
  const advice = wanted === "text" && isScalar && given !== null ? " Put it in quotes." : "";
  return place.mistake(
    `This takes ${wanted}, and has ${shown ?? (Array.isArray(given) ? "a list" : "a mapping")}.${advice}`,
  );
}
