import { parseDateTime } from "./date-time.js";
import { parseDuration } from "./duration.js";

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
