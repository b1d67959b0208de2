import { badInput, quote } from "../errors.js";

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
/** A century, so that adding a duration to the time always gives a date. */
const MAX_DURATION_MS = 36_500 * UNIT_MS.d;
const MAX_TEXT_LENGTH = 64;
const TERM = /(\d+(?:\.\d+)?) *(ms|[smhd]) */gy;

/** Milliseconds, from a number of them or from text such as "500ms", "1.5h" or "1h 30m". */
export function parseDuration(value: unknown): number {
  const ms = typeof value === "string" ? readText(value.trim().toLowerCase()) : value;
  if (typeof ms === "number" && ms >= 0 && ms <= MAX_DURATION_MS) return Math.ceil(ms);
  const shown = typeof value === "string" ? quote(value) : typeof value === "number" ? value : "The value";
  throw badInput(
    `${shown} is not a duration from 0 to 36500d. Write "500ms", "30s", "5m", "24h", "7d" or milliseconds.`,
  );
}

function readText(text: string): number | undefined {
  if (text === "" || text.length > MAX_TEXT_LENGTH) return undefined;
  if (/^\d+$/.test(text)) return Number(text);
  let ms = 0;
  let length = 0;
  for (const [term, amount, unit] of text.matchAll(TERM)) {
    ms += Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
    length += term.length;
  }
  // Rounded, since 1.1 × 1000 is a hair above 1100 in binary.
  return length === text.length ? Number(ms.toFixed(3)) : undefined;
}

/** In the largest unit that divides it. */
export function formatDuration(ms: number): string {
  for (const [unit, size] of Object.entries(UNIT_MS)) {
    // One day reads "24h", as it does in the schema's defaults.
    if (ms > 0 && ms % size === 0 && ms !== (unit === "d" ? size : 0)) return `${ms / size}${unit}`;
  }
  return "0s";
}
