import fc from "fast-check";
import { expect, test } from "vitest";
import { compileFilter } from "../../src/model/filter/filter.js";
import { TextSearch } from "../../src/model/filter/text-search.js";
import { RawJson } from "../../src/model/json/json.js";
import { countValues, measureJson } from "../../src/model/json/size.js";
import { check } from "../support/properties.js";

const valuesIn = (value) => {
  if (typeof value !== "object" || value === null) return 1;
  const perMember = Array.isArray(value) ? 0 : 1;
  return Object.values(value).reduce((sum, member) => sum + perMember + valuesIn(member), 1);
};

test("values are counted alike in text, however it is laid out, and once parsed", () => {
  const awkward = fc.array(fc.string({ unit: fc.constantFrom(...'\\"[]{},: é\n\0\ud800') }));
  check(
    fc.property(fc.oneof(fc.jsonValue(), awkward), fc.constantFrom("", "\t", "\r\n"), (value, indent) => {
      const text = JSON.stringify(value, null, indent);
      expect(countValues(text)).toBe(valuesIn(value));
      expect(countValues(`${text}\n${text}`)).toBe(2 * valuesIn(value));
      const compact = JSON.stringify(value);
      for (const form of [value, new RawJson(compact)])
        expect(measureJson(form)).toEqual({ values: valuesIn(value), bytes: compact.length });
    }),
  );
});

test("searching a long text for many parts at once finds what includes does", () => {
  const word = (maxLength) => fc.string({ unit: fc.constantFrom("a", "b", "\uffff", "\0"), maxLength });
  check(
    fc.property(fc.array(word(5), { minLength: 5 }), fc.array(word(40), { minLength: 1 }), (parts, texts) => {
      const search = new TextSearch();
      const tests = parts.map((part) => search.add(part));
      for (const text of texts.map((each) => "-".repeat(5000) + each)) {
        expect(tests.map((isIn) => isIn(text))).toEqual(parts.map((part) => text.includes(part)));
      }
    }),
  );
});

test("contains finds the same items in a long list as in a short one", () => {
  const items = '1.0, "2", null, {"b": 1, "a": [3]}, 9007199254740993';
  const wanted = [1, "1", 2, "2", { a: [3], b: 1 }, { a: [3] }, 9007199254740992, false];
  for (const payloadText of [`[${items}]`, `[${"true, ".repeat(100)}${items}]`]) {
    const message = { topic: "t", payloadText, headersText: "{}", bytes: payloadText.length };
    const found = wanted.filter((contains) => compileFilter({ path: "payload", contains })(message));
    expect(found).toEqual([1, "2", { a: [3], b: 1 }]);
  }
});
