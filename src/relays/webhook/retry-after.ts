import type { IncomingHttpHeaders } from "node:http";

/**
 * The wait that a response asks for, in milliseconds. Undefined if it asks for none that can be read, or for none at
 * all: obeying "0" would spend all of a message's attempts at once.
 */
export function retryAfterMs(headers: IncomingHttpHeaders, now: number): number | undefined {
  const text = headers["retry-after"]?.trim() ?? "";
  // A date is measured by the endpoint's own clock where it shows that, since ours may differ.
  const ms = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : readDate(text) - (readDate(headers.date ?? "") || now);
  return ms > 0 ? Math.ceil(ms) : undefined;
}

/** NaN if it is not a date with a time. `Date.parse` alone would make a date of nearly anything. */
function readDate(text: string): number {
  if (!/\d\d:\d\d:\d\d/.test(text)) return Number.NaN;
  // HTTP's oldest form names no zone, and means GMT.
  return Date.parse(/ \d{4}$/.test(text) ? `${text} GMT` : text);
}
