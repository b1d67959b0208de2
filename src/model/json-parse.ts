import { isJsonObject, type Json, type JsonObject, jsonNumber, RawJson } from "./json.js";

/**
 * `JSON.parse` that keeps every digit: a number that a double would write differently becomes `RawJson`.
 *
 * The native parser does all the parsing, so `__proto__`, duplicate keys, deep nesting and syntax errors behave as
 * they do there. lossless-json recurses, and assigns `__proto__` instead of defining it.
 */
export function parseJson(text: string): Json {
  const rounded: Json = JSON.parse(text);
  if (!mayHoldInexactNumber(text)) return rounded;
  const root = [rounded];
  restoreNumbers(root, [JSON.parse(quoteInexactNumbers(text))]);
  return root[0] as Json;
}

/** A number with a fraction, an exponent, 16 digits or a negative zero. It may also match inside a string. */
const SUSPECT_NUMBER = /(?:^|[:,[])\s*(-?\d+[.eE][\d.eE+-]*|-?\d{16,}|-0)(?=\s*(?:[,\]}]|$))/g;

function mayHoldInexactNumber(text: string): boolean {
  SUSPECT_NUMBER.lastIndex = 0;
  for (let match = SUSPECT_NUMBER.exec(text); match !== null; match = SUSPECT_NUMBER.exec(text)) {
    if (jsonNumber(match[1] as string) instanceof RawJson) return true;
  }
  return false;
}

/** Takes valid JSON. */
function quoteInexactNumbers(text: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let quoted = "";
  let copiedTo = 0;
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = endOfString(text, token.lastIndex);
    } else if (jsonNumber(match[0]) instanceof RawJson) {
      quoted += `${text.slice(copiedTo, match.index)}"${match[0]}"`;
      copiedTo = token.lastIndex;
    }
  }
  return quoted + text.slice(copiedTo);
}

function endOfString(text: string, start: number): number {
  let index = start;
  while (text[index] !== '"') index += text[index] === "\\" ? 2 : 1;
  return index + 1;
}

/** Walks two parses of one text. Where the first has a number and the second a string, that string is its digits. */
function restoreNumbers(rounded: Json[], quoted: Json[]): void {
  const pending = [[rounded, quoted]] as unknown as [JsonObject, JsonObject][];
  for (let pair = pending.pop(); pair !== undefined; pair = pending.pop()) {
    const [target, source] = pair;
    for (const key of Array.isArray(target) ? target.keys() : Object.keys(target)) {
      const value = target[key];
      const twin = source[key];
      if (typeof value === "number" && typeof twin === "string") target[key] = new RawJson(twin);
      else if (Array.isArray(value) || isJsonObject(value)) pending.push([value as JsonObject, twin as JsonObject]);
    }
  }
}
