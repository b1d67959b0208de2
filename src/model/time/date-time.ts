import { badInput, quote } from "../errors.js";
import { parseDuration } from "./duration.js";

const RFC_3339 = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/;
const LAST_INSTANT = Date.parse("9999-12-31T23:59:59.999Z");
const EXAMPLE = 'Write it as "2026-01-31T09:00:00Z", or as epoch milliseconds.';

/**
 * Epoch milliseconds, from a number of them or from RFC 3339 text. Finer fractions round up, which keeps both
 * "at or after" and "before" exact against times stored in whole milliseconds.
 */
export function parseDateTime(value: unknown): number {
  if (typeof value === "number" && value >= 0 && value <= LAST_INSTANT) return Math.ceil(value);
  if (typeof value !== "string") {
    throw badInput(`${typeof value === "number" ? value : "The value"} is not an instant. ${EXAMPLE}`);
  }
  const text = value.trim().toUpperCase();
  // Fewer digits could as well be a year, a compact date or epoch seconds.
  if (/^(0|\d{12,15})$/.test(text)) return parseDateTime(Number(text));

  const [, date, hoursMinutes, seconds = "00", fraction = "", offset] = RFC_3339.exec(text) ?? [];
  if (date === undefined) throw badInput(`${quote(value)} is not an instant. ${EXAMPLE}`);
  if (offset === undefined) {
    throw badInput(`${quote(value)} lacks a time or a time zone, so it could mean several instants. ${EXAMPLE}`);
  }
  const isLeapSecond = seconds === "60";
  const local = `${date}T${hoursMinutes}:${isLeapSecond ? "59" : seconds}`;
  const instant = Date.parse(local + fullOffset(offset));
  // Date.parse rolls 30 February over into March.
  if (Number.isNaN(instant) || !new Date(`${local}Z`).toISOString().startsWith(local)) {
    throw badInput(`${quote(value)} names a day, time or offset that does not exist. ${EXAMPLE}`);
  }
  const ms = Number(fraction.slice(0, 3).padEnd(3, "0")) + (/[1-9]/.test(fraction.slice(3)) ? 1 : 0);
  return instant + (isLeapSecond ? 1000 : 0) + ms;
}

function fullOffset(offset: string): string {
  if (offset === "Z" || offset === "UTC") return "Z";
  return `${offset.slice(0, 3)}:${offset.length > 3 ? offset.slice(-2) : "00"}`;
}

let lastFormatted = { ms: Number.NaN, text: "" };

/** RFC 3339 in UTC. Neighbours in the log tend to share their time, so the last answer is kept. */
export function formatDateTime(ms: number): string {
  if (ms !== lastFormatted.ms) lastFormatted = { ms, text: new Date(ms).toISOString() };
  return lastFormatted.text;
}

const RELATIVE = /^\s*([+-]?)(\d[\d. a-z]{0,64}?(?:ms|[smhd]))(?: ago)?\s*$/i;

/** An instant for a command line or a URL: "now", a time ago such as "10m", one ahead such as "+10m", or a DateTime. */
export function parseMoment(text: string, now: number): number {
  const [, sign, duration] = RELATIVE.exec(text) ?? [];
  if (duration !== undefined) return Math.max(0, now + (sign === "+" ? 1 : -1) * parseDuration(duration));
  return isNow(text) ? now : parseDateTime(text);
}

export function isNow(text: string): boolean {
  return text.trim().toLowerCase() === "now";
}

export function isRelative(text: string): boolean {
  return RELATIVE.test(text);
}
