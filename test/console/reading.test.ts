import fc from "fast-check";
import { expect, test } from "vitest";
import { withReading } from "../../src/console/overview/rates.js";
import { findJsonMistake } from "../../src/console/tail/json-mistake.js";
import { readMoment } from "../../src/console/ui/moment.js";
import { check } from "../support/properties.js";

function isJson(text: string) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

test("a mistake is found in just the texts that are not JSON, and never before the edit that spoilt them", () => {
  const edit = fc.constantFrom("", ...'{}[]",:\\\n -0e.x');
  const property = fc.property(fc.json(), fc.nat(), fc.nat(1), edit, (json, place, cut, added) => {
    const offset = place % (json.length + 1);
    const text = json.slice(0, offset) + added + json.slice(offset + cut);
    const mistake = findJsonMistake(text);
    expect(mistake === undefined).toBe(isJson(text));
    // A word such as "false", or an escape, is wrong from its start.
    expect(mistake?.offset ?? offset).toBeGreaterThanOrEqual(offset - 5);
  });
  check(property, 5000);
});

test.each([
  ['{"a": [1 2]}', 9, "a comma or ]"],
  ['{"a": [1], }', 11, "a name in double quotes"],
  ['{"a" 1}', 5, "a colon"],
  ['{"path": "C:\\users"}', 12, "a valid escape"],
  ["[1,]", 3, "a value"],
  ["[1", 2, "a comma or ]"],
  ["1 2", 2, "the end"],
])("the mistake in %s is at %i, where it lacks %s", (text, offset, expected) => {
  expect(findJsonMistake(text)).toEqual({ offset, expected });
});

test("a long string that never ends is found at its end", () => {
  expect(findJsonMistake(`"${"ab\\n".repeat(200_000)}`)).toEqual({ offset: 800_001, expected: "a closing quote" });
});

test("rates come from differences, and none is made up across a restart", () => {
  const readings = [
    [0, 0, 100],
    [2, 0, 300],
    [2.1, 0, 400],
    [3, 0, 400],
    [5, 4, 10],
    [6, 4, 15],
  ].map(([at, startedAt, published]) => ({
    at: new Date(at * 1000).toISOString(),
    startedAt: new Date(startedAt * 1000).toISOString(),
    published,
  }));
  const { points } = readings.reduce(withReading, undefined);
  expect(points.published.map(({ value }) => value)).toEqual([null, 100, 100, null, 5]);
});

test("a time with no zone is local, and a day that does not exist is refused", () => {
  expect(readMoment(" 2030-01-31 09:30 ")).toBe(new Date(2030, 0, 31, 9, 30).toISOString());
  expect(readMoment("2030-01-31")).toBe(new Date(2030, 0, 31).toISOString());
  expect(readMoment("2030-01-31T09:30+02:00")).toBe("2030-01-31T07:30:00.000Z");
  expect(new Date(readMoment("9:05")).toTimeString()).toMatch(/^09:05:00/);
  expect(() => readMoment("2030-02-30")).toThrow('"2030-02-30" is not a time');
});
