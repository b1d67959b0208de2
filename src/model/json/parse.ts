import { isJsonObject, type Json, type JsonObject, jsonNumber, RawJson } from "./json.js";
import { closingQuote } from "./size.js";

/**
 * `JSON.parse` that keeps every digit: a number that a double would write differently becomes `RawJson`.
 *
 * The native parser does all the parsing, so `__proto__`, duplicate keys, deep nesting and syntax errors behave as
 * they do there. lossless-json recurses, and assigns `__proto__` instead of defining it.
 */
export function parseJson(text: string): Json {
  if (!mayContainInexactNumber(text)) return JSON.parse(text);
  // Validates the original text, so that errors point into it. The result is dropped, to keep only one copy in memory.
  JSON.parse(text);
  const numbers: Json[] = [];
  const root = [JSON.parse(setNumbersAside(text, numbers))];
  restoreNumbers(root, numbers);
  return root[0] as Json;
}

/**
 * A double keeps 15 digits, and writes them as they came unless they have an exponent, a fraction that ends in zero or
 * begins with six, or are a negative zero. This finds those others, and may also match inside a string.
 */
const SUSPECT_NUMBER = /[:,[]\s*(-?(?:[\d.]+[eE][\d+-]+|[\d.]{16,}|\d+\.\d*0|0\.0{6}\d+)|-0)(?=\s*[,\]}])/g;

function mayContainInexactNumber(text: string): boolean {
  // Left to the expression, a number that stands alone would halve its speed on everything else.
  if (/^\s*[-\d]/.test(text)) return true;
  SUSPECT_NUMBER.lastIndex = 0;
  for (let match = SUSPECT_NUMBER.exec(text); match !== null; match = SUSPECT_NUMBER.exec(text)) {
    if (jsonNumber(match[1] as string) instanceof RawJson) return true;
  }
  return false;
}

/** A chain of millions of short strings would take many times the memory of their text. */
const PIECES_PER_JOIN = 1024;

/** Takes valid JSON. Moves each inexact or negative number to `numbers`, and writes minus its position, from 1. */
function setNumbersAside(text: string, numbers: Json[]): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  const pieces: (string | number)[] = [];
  let rewritten = "";
  let copiedTo = 0;
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    if (match[0] === '"') {
      token.lastIndex = closingQuote(text, match.index) + 1;
      continue;
    }
    const number = jsonNumber(match[0]);
    if (typeof number === "number" && number >= 0) continue;
    pieces.push(text.slice(copiedTo, match.index), -numbers.push(number));
    copiedTo = token.lastIndex;
    if (pieces.length >= PIECES_PER_JOIN) rewritten += pieces.splice(0).join("");
  }
  return rewritten + pieces.join("") + text.slice(copiedTo);
}

function restoreNumbers(root: Json[], numbers: readonly Json[]): void {
  const pending = [root] as unknown as JsonObject[];
  for (let parent = pending.pop(); parent !== undefined; parent = pending.pop()) {
    for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
      const value = parent[key];
      if (typeof value === "number" && value < 0) parent[key] = numbers[-value - 1] as Json;
      else if (Array.isArray(value) || isJsonObject(value)) pending.push(value as JsonObject);
    }
  }
}
