import { isJsonObject, type Json, RawJson } from "./json.js";

/**
 * Tests for deep equality with any of `choices`, at a cost that does not grow with them. Numbers are equal by value, so
 * 1.0 equals 1, and the order of keys does not matter.
 */
export function isOneOf(choices: readonly Json[]): (value: Json) => boolean {
  const simple = new Set<Json>();
  const texts = new Set<string>();
  for (const choice of choices.map(asDoubleIfEqual)) {
    if (isSimple(choice)) simple.add(choice);
    else texts.add(canonicalText(choice));
  }
  return (found) => {
    const value = asDoubleIfEqual(found);
    return isSimple(value) ? simple.has(value) : texts.size > 0 && texts.has(cachedText(value));
  };
}

/** Tests whether a list has an item equal to `wanted`. A long list is scanned once, however many filters test it. */
export function hasItem(wanted: Json): (list: readonly Json[]) => boolean {
  const isWanted = isOneOf([wanted]);
  const text = canonicalText(wanted);
  return (list) => {
    if (list.length <= SHORT_LIST_LENGTH) return list.some(isWanted);
    const items = itemCache.get(list) ?? new Set(list.map(canonicalText));
    itemCache.set(list, items);
    return items.has(text);
  };
}

const SHORT_LIST_LENGTH = 64;
const itemCache = new WeakMap<readonly Json[], Set<string>>();

function isSimple(value: Json): value is null | boolean | number | string {
  return typeof value !== "object" || value === null;
}

function asDoubleIfEqual(value: Json): Json {
  if (!(value instanceof RawJson)) return value;
  const { sign, digits, exponent } = toDecimal(value);
  if (digits.length > SHORT_NUMBER_LENGTH) return value;
  const double = sign === 0 ? 0 : sign * Number(`0.${digits}e${exponent}`);
  return Number.isFinite(double) && compareNumbers(value, double) === 0 ? double : value;
}

/** The same for equal values, and for no others. */
function canonicalText(found: Json): string {
  const value = asDoubleIfEqual(found);
  if (isSimple(value)) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonicalText)}]`;
  if (isJsonObject(value)) {
    const keys = Object.keys(value).sort();
    return `{${keys.map((key) => `${JSON.stringify(key)}:${canonicalText(value[key] as Json)}`)}}`;
  }
  const { sign, digits, exponent } = toDecimal(value);
  return `${sign}*.${digits}e${exponent}`;
}

/** Many terms, and many readers, may ask about one part of a message. */
const textCache = new WeakMap<object, string>();

function cachedText(value: Json & object): string {
  const text = textCache.get(value) ?? canonicalText(value);
  textCache.set(value, text);
  return text;
}

/** Negative, zero or positive for two numbers or two strings. Otherwise NaN, which fails every comparison. */
export function jsonOrder(left: Json, right: Json): number {
  if (typeof left === "string" && typeof right === "string") return compare(left, right);
  return isNumber(left) && isNumber(right) ? compareNumbers(left, right) : Number.NaN;
}

export function isNumber(value: Json): value is number | RawJson {
  return typeof value === "number" || value instanceof RawJson;
}

function compareNumbers(left: number | RawJson, right: number | RawJson): number {
  if (typeof left === "number" && typeof right === "number") return compare(left, right);
  const a = toDecimal(left);
  const b = toDecimal(right);
  if (a.sign !== b.sign || a.sign === 0) return a.sign - b.sign;
  return a.sign * (compare(a.exponent, b.exponent) || compare(a.digits, b.digits));
}

/** sign × 0.digits × 10^exponent, with no zero at either end of the digits. */
interface Decimal {
  sign: number;
  digits: string;
  exponent: number;
}

/** No double has so many digits. A longer number is read once, however many terms ask about it. */
const SHORT_NUMBER_LENGTH = 64;
const decimalCache = new WeakMap<RawJson, Decimal>();

function toDecimal(value: number | RawJson): Decimal {
  if (typeof value === "number") return readDecimal(String(value));
  if (value.text.length <= SHORT_NUMBER_LENGTH) return readDecimal(value.text);
  const decimal = decimalCache.get(value) ?? readDecimal(value.text);
  decimalCache.set(value, decimal);
  return decimal;
}

function readDecimal(text: string): Decimal {
  const [mantissa = "", exponent = "0"] = text.replace("-", (minus, at) => (at === 0 ? "" : minus)).split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  const allDigits = whole + fraction;
  const first = allDigits.search(/[1-9]/);
  if (first === -1) return { sign: 0, digits: "", exponent: 0 };
  let end = allDigits.length;
  while (allDigits[end - 1] === "0") end--;
  return {
    sign: text.startsWith("-") ? -1 : 1,
    digits: allDigits.slice(first, end),
    exponent: Number(exponent) + whole.length - first,
  };
}

function compare<Value extends number | string>(left: Value, right: Value): number {
  return left < right ? -1 : left > right ? 1 : 0;
}
