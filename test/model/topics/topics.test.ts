import fc from "fast-check";
import { expect, test } from "vitest";
import { PatternIndex } from "../../../src/model/topics/pattern-index.js";
import { checkPattern, checkTopic, PatternSet } from "../../../src/model/topics/topics.js";
import { check, naiveMatch } from "../../support/properties.js";

const SEGMENTS = ["a", "ab", "A", "$a", "é", "__proto__"];
const segmentsOf = (choices, minLength) => fc.array(fc.constantFrom(...choices), { minLength, maxLength: 3 });
const topic = segmentsOf(SEGMENTS, 1).map((segments) => segments.join("."));
const pattern = fc
  .oneof(
    segmentsOf([...SEGMENTS, "*", "*", "*"], 1),
    segmentsOf([...SEGMENTS, "*", "*"], 0).map((segments) => [...segments, ">"]),
  )
  .map((segments) => segments.join("."));

test.each([
  ["a.*", "a.b", true],
  ["a.*", "a", false],
  ["a.*", "a.b.c", false],
  ["a.>", "a", false],
  ["a.>", "a.b.c", true],
  ["a.>", "ab.c", false],
  ["a", "A", false],
  [">", "$reply.1", false],
  ["$reply.*", "$reply.1", false],
  ["$reply.1", "$reply.1", true],
  ["a.*", "a.$b", true],
])("whether %s matches %s is %s", (wanted, name, expected) => {
  expect(new PatternSet([wanted]).matches(name)).toBe(expected);
});

test("a set of patterns matches a topic exactly when a naive matcher does", () => {
  check(
    fc.property(fc.array(pattern, { maxLength: 4 }), fc.array(topic), (patterns, topics) => {
      for (const one of patterns) checkPattern(one);
      const set = new PatternSet(patterns);
      expect(topics.filter((name) => set.matches(name))).toEqual(
        topics.filter((name) => patterns.some((one) => naiveMatch(one, name))),
      );
    }),
  );
});

test("an index finds each matching pattern once, whatever was added and deleted, and empties completely", () => {
  const changes = fc.array(fc.tuple(fc.boolean(), pattern), { size: "medium" });
  check(
    fc.property(changes, fc.array(topic), (steps, topics) => {
      const index = new PatternIndex();
      const model = new Set();
      for (const [isAdded, one] of steps) {
        if (isAdded) {
          index.set(one, one);
          model.add(one);
        } else {
          index.delete(one);
          model.delete(one);
        }
      }
      for (const [, one] of steps) expect(index.get(one)).toBe(model.has(one) ? one : undefined);
      for (const name of topics) {
        expect(index.matching(name).sort()).toEqual([...model].filter((one) => naiveMatch(one, name)).sort());
      }
      for (const one of model) index.delete(one);
      expect(index.isEmpty).toBe(true);
    }),
    200,
  );
});

test("a name may take 512 bytes, however few characters that is", () => {
  for (const name of ["a".repeat(512), "é".repeat(256), "😀".repeat(128)]) {
    expect(() => checkTopic(name)).not.toThrow();
    expect(() => checkTopic(`${name}a`)).toThrow(/longer than 512 bytes/);
  }
});
