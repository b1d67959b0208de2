import { RawJson } from "./json.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;
const OTHER = 0;
const OPENING = 1;
const SEPARATOR = 2;
const KINDS = new Uint8Array(128);
for (const character of "[{") KINDS[character.charCodeAt(0)] = OPENING;
for (const character of "]},:") KINDS[character.charCodeAt(0)] = SEPARATOR;

/**
 * The number of values in JSON text, with the names of members, without parsing it. Exact for valid JSON, and for a
 * sequence of it. It stops once it is past `most`.
 */
export function countValues(text: string, most = Number.POSITIVE_INFINITY): number {
  let values = 0;
  let isInWord = false;
  for (let index = 0; index < text.length && values <= most; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) {
      index = closingQuote(text, index);
      values++;
      isInWord = false;
      continue;
    }
    const kind = code <= SPACE ? SEPARATOR : code < KINDS.length ? KINDS[code] : OTHER;
    if (kind === OPENING || (kind === OTHER && !isInWord)) values++;
    isInWord = kind === OTHER;
  }
  return values;
}

/** Where the string that opens at `opening` ends, or the length of the text if it never does. */
export function closingQuote(text: string, opening: number): number {
  for (let index = text.indexOf('"', opening + 1); index !== -1; index = text.indexOf('"', index + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(index - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return index;
  }
  return text.length;
}

const MAY_NEED_ESCAPES = /["\\\p{Cc}\p{Cs}]/u;

/** Counts a parsed value as `countValues` would, with the characters that it would take as text. */
export function measureJson(root: unknown): { values: number; bytes: number } {
  let values = 0;
  let bytes = 0;
  for (const pending = [root]; pending.length > 0; values++) {
    const value = pending.pop();
    if (typeof value === "string")
      bytes += MAY_NEED_ESCAPES.test(value) ? JSON.stringify(value).length : value.length + 2;
    else if (value instanceof RawJson) {
      bytes += value.text.length;
      values += countValues(value.text) - 1;
    } else if (typeof value !== "object" || value === null) bytes += String(value).length;
    else if (Array.isArray(value)) {
      bytes += Math.max(value.length + 1, 2);
      for (const item of value) pending.push(item);
    } else {
      const members = Object.entries(value);
      bytes += Math.max(2 * members.length + 1, 2);
      for (const [name, member] of members) pending.push(name, member);
    }
  }
  return { values, bytes };
}
