import { isJsonObject, type Json, RawJson } from "./json.js";

/** Deep equality. Numbers are equal by value, so 1.0 equals 1, and the order of keys does not matter. */
export function jsonEquals(left: Json, right: Json): boolean {
  if (left === right) return true;
  if (isNumber(left)) return isNumber(right) && compareNumbers(left, right) === 0;
  if (Array.isArray(left)) {
    return (
      Array.isArray(right) &&
      left.length === right.length &&
      left.every((item, index) => jsonEquals(item, right[index] as Json))
    );
  }
  if (!isJsonObject(left) || !isJsonObject(right)) return false;
  const keys = Object.keys(left);
  return (
    keys.length === Object.keys(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && jsonEquals(left[key] as Json, right[key] as Json))
  );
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

function toDecimal(value: number | RawJson): Decimal {
  const text = typeof value === "number" ? String(value) : value.text;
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
