import { messageOf, quote } from "../errors.js";
import { isJsonObject, type Json, type JsonObject, RawJson, toDouble } from "../json/json.js";
import { parseJson } from "../json/parse.js";
import { parseDateTime } from "../time/date-time.js";
import { parseDuration } from "../time/duration.js";
import {
  type EventType,
  type NamedType,
  type ObjectType,
  printTypeRef,
  type ScalarName,
  type TypeRef,
} from "./definitions.js";

/** Where and why a value does not fit its type. */
export interface Misfit {
  /** JSON names and indexes, from the payload down. */
  readonly path: (string | number)[];
  /** What follows the path in a sentence, such as "must be a String, and is 7". */
  readonly problem: string;
}

/** The checks recurse, and `--max-payload-depth` can be raised. */
const MAX_CHECKED_DEPTH = 500;

/** Is never given null. */
type Check = (value: Json, depth: number) => Misfit | undefined;

const lenientChecks = new WeakMap<NamedType, Check>();
const strictChecks = new WeakMap<NamedType, Check>();

/** The first place where a payload does not fit. Takes what `parseJson` gives, so a `RawJson` is a number. */
export function findMisfit(event: EventType, payload: Json, isStrict = event.isStrict): Misfit | undefined {
  return checkOf(event.type, isStrict)(payload, 0);
}

/** The same for one field or item, which may be missing. Undeclared fields fit. */
export function checkerOf(ref: TypeRef): (value: Json | undefined) => Misfit | undefined {
  const check = compileRef(ref, false);
  return (value) => (value == null ? (ref.isRequired ? missing(ref, value) : undefined) : check(value, 0));
}

/** Set by a check that meets a whole number which parsing may have rounded. No check pauses, so all can share it. */
let hasMetUnsafeNumber = false;

/** `findMisfit` for a payload's text. Keeping every digit takes half as long again, so it is done only where it counts. */
export function parseAndCheck(event: EventType, text: string): { payload: Json; misfit: Misfit | undefined } {
  hasMetUnsafeNumber = false;
  const rounded: Json = JSON.parse(text);
  if (findMisfit(event, rounded) === undefined && !hasMetUnsafeNumber) return { payload: rounded, misfit: undefined };
  const payload = parseJson(text);
  return { payload, misfit: findMisfit(event, payload) };
}

/** Such as `items[2].quantity` or `reactions["+1"]`. */
export function printPath(path: Misfit["path"]): string {
  const step = (name: string | number): string =>
    typeof name === "number" ? `[${name}]` : /^[A-Za-z_]\w{0,199}$/.test(name) ? `.${name}` : `[${quote(name)}]`;
  return path.map(step).join("").replace(/^\./, "");
}

export function describeMisfit({ path, problem }: Misfit): string {
  return `${printPath(path) || "the payload"} ${problem}`;
}

/** Compiles each type once, when a payload first reaches it. So a long chain of types cannot overflow the stack. */
function checkOf(type: NamedType, isStrict: boolean): Check {
  const checks = isStrict ? strictChecks : lenientChecks;
  let check = checks.get(type);
  if (check === undefined) {
    check = compileNamed(type, isStrict);
    checks.set(type, check);
  }
  return check;
}

function compileRef(ref: TypeRef, isStrict: boolean): Check {
  if (ref.kind === "scalar") return SCALAR_CHECKS[ref.name];
  if (ref.kind === "list") return compileList(ref.item, isStrict);
  let check: Check | undefined;
  return (value, depth) => {
    check ??= checkOf(ref.type, isStrict);
    return check(value, depth);
  };
}

function compileList(item: TypeRef, isStrict: boolean): Check {
  const check = compileRef(item, isStrict);
  return (list, depth) => {
    if (!Array.isArray(list)) return mustBe("a list", list);
    for (let index = 0; index < list.length; index++) {
      const value = list[index];
      const misfit = value == null ? (item.isRequired ? missing(item, value) : undefined) : check(value, depth + 1);
      if (misfit !== undefined) return under(index, misfit);
    }
    return undefined;
  };
}

function compileNamed(type: NamedType, isStrict: boolean): Check {
  if (type.kind === "object") return compileObject(type, isStrict);
  if (type.kind === "enum") {
    const names = type.values.map(({ jsonName }) => jsonName);
    const allowed = new Set<Json>(names);
    return (value) => (allowed.has(value) ? undefined : mustBe(oneOf(names), value));
  }
  const members = new Map<Json | undefined, ObjectType>(type.possibleTypes.map((member) => [member.name, member]));
  return (value, depth) => {
    if (!isJsonObject(value)) return mustBe(`an object (${type.name})`, value);
    const member = members.get(value.__typename);
    if (member !== undefined) return checkOf(member, isStrict)(value, depth);
    return under("__typename", mustBe(oneOf(type.possibleTypes.map(({ name }) => name)), value.__typename));
  };
}

function compileObject(type: ObjectType, isStrict: boolean): Check {
  const fields = type.fields.map(({ jsonName, type: ref }) => ({
    jsonName,
    ref,
    isInherited: jsonName in Object.prototype,
    check: compileRef(ref, isStrict),
  }));
  const declared = new Set(["__typename", ...fields.map(({ jsonName }) => jsonName)]);
  const findUndeclared = (object: JsonObject): Misfit | undefined => {
    const name = Object.keys(object).find((each) => !declared.has(each));
    return name === undefined ? undefined : { path: [name], problem: `is not a field of ${type.name}` };
  };
  return (object, depth) => {
    if (!isJsonObject(object)) return mustBe(`an object (${type.name})`, object);
    if (depth >= MAX_CHECKED_DEPTH) return { path: [], problem: `nests deeper than ${MAX_CHECKED_DEPTH} levels` };
    for (const { jsonName, ref, isInherited, check } of fields) {
      const value = isInherited && !Object.hasOwn(object, jsonName) ? undefined : object[jsonName];
      const misfit = value == null ? (ref.isRequired ? missing(ref, value) : undefined) : check(value, depth + 1);
      if (misfit !== undefined) return under(jsonName, misfit);
    }
    return isStrict ? findUndeclared(object) : undefined;
  };
}

const SCALAR_CHECKS: Record<ScalarName, Check> = {
  ID: (value) =>
    typeof value === "string" || isWhole(value) ? undefined : mustBe("an ID (a string or a whole number)", value),
  String: (value) => (typeof value === "string" ? undefined : mustBe("a String", value)),
  Boolean: (value) => (typeof value === "boolean" ? undefined : mustBe("a Boolean", value)),
  Int: (value) => {
    const number = toDouble(value);
    return typeof number === "number" && (number | 0) === number
      ? undefined
      : mustBe("an Int (a whole number of 32 bits)", value);
  },
  Float: (value) => (Number.isFinite(toDouble(value)) ? undefined : mustBe("a Float", value)),
  // Clients whose own numbers stop short of 64 bits send these as text.
  Long: (value) =>
    isWhole(value) || (typeof value === "string" && DIGITS.test(value))
      ? undefined
      : mustBe("a Long (a whole number)", value),
  DateTime: parsedBy(parseDateTime, "DateTime"),
  Duration: parsedBy(parseDuration, "Duration"),
  JSON: () => undefined,
};

const DIGITS = /^-?\d+$/;

/** Of any length, if it is written in digits alone. */
function isWhole(value: Json): boolean {
  if (Number.isSafeInteger(value)) return true;
  hasMetUnsafeNumber ||= typeof value === "number";
  if (typeof value === "number") return Number.isInteger(value) && Math.abs(value) < 1e21;
  return value instanceof RawJson && (DIGITS.test(value.text) || Number.isSafeInteger(Number(value.text)));
}

function parsedBy(parse: (value: unknown) => number, scalar: ScalarName): Check {
  return (value) => {
    try {
      parse(toDouble(value));
      return undefined;
    } catch (error) {
      return { path: [], problem: `must be a ${scalar}. ${messageOf(error).replace(/\.$/, "")}` };
    }
  };
}

function under(step: string | number, misfit: Misfit): Misfit {
  misfit.path.unshift(step);
  return misfit;
}

function missing(ref: TypeRef, value: null | undefined): Misfit {
  return { path: [], problem: `is required (${printTypeRef(ref)}), and is ${describe(value)}` };
}

function mustBe(expected: string, value: Json | undefined): Misfit {
  return { path: [], problem: `must be ${expected}, and is ${describe(value)}` };
}

function oneOf(names: readonly string[]): string {
  return `one of ${names.slice(0, 10).map(quote).join(", ")}${names.length > 10 ? ", …" : ""}`;
}

function describe(value: Json | undefined): string {
  if (value === undefined) return "missing";
  if (typeof value === "string") return quote(value);
  if (value instanceof RawJson) return value.text.slice(0, 40);
  return Array.isArray(value) ? "a list" : isJsonObject(value) ? "an object" : String(value);
}
