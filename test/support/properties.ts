import fc from "fast-check";

/** Fixed, so that a run can be repeated. fast-check prints it with each failure. */
const seed = Number(process.env.TEST_SEED ?? 20_300_101);

/** Checks a fast-check property. Await it if the property is asynchronous. */
export function check(property, numRuns = 500) {
  return fc.assert(property, { seed, numRuns });
}

/** The text of a JSON number, in any of the ways that JSON allows. */
export const numberText = fc.oneof(
  fc.stringMatching(/^-?(0|[1-9]\d{0,2})(\.\d{1,3})?([eE][+-]?\d)?$/),
  fc.stringMatching(/^-?(0|[1-9]\d{13,22})(\.\d{1,22})?([eE][+-]?\d{1,3})?$/),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.constantFrom("-0", "0", "0.0", "1", "1.0", "10e-1", "1e400", "1e-400", "9007199254740992", "9007199254740993"),
);

/** Pattern matching, written to be plainly right. */
export function naiveMatch(pattern: string, topic: string) {
  if (topic.startsWith("$")) return pattern === topic;
  const wanted = pattern.split(".");
  const segments = topic.split(".");
  const fitsLength = wanted.at(-1) === ">" ? segments.length >= wanted.length : segments.length === wanted.length;
  return fitsLength && wanted.every((part, index) => part === "*" || part === ">" || part === segments[index]);
}
