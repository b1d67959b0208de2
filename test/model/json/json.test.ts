import fc from "fast-check";
import { expect, test } from "vitest";
import { stringifyJson, stringifyWithin } from "../../../src/model/json/json.js";
import { parseJson } from "../../../src/model/json/parse.js";
import { check, numberText } from "../../support/properties.js";

/** Pieces that a scanner for numbers could mistake for the end of a string, or for a number. */
const awkward = fc.constantFrom('"', "\\", ":1.50,", "[1e400]", ",-0}", "\0", "\ud800", "\udc00", "😀", " ", "a");
const stringText = fc.string({ unit: awkward, maxLength: 4 }).map((text) => JSON.stringify(text));
const keyText = fc.oneof(stringText, fc.constantFrom('"__proto__"', '"constructor"', '"toJSON"', '"text"'));

/** A document as a list of tokens. */
const { tokens } = fc.letrec((tie) => {
  const enclosed = (open, close) => (items) => [open, ...items.flatMap((item) => [",", ...item]).slice(1), close];
  const member = fc.tuple(keyText, tie("tokens")).map(([key, value]) => [key, ":", ...value]);
  return {
    tokens: fc.oneof(
      { maxDepth: 4 },
      fc.oneof(numberText, stringText, fc.constantFrom("null", "true", "false")).map((token) => [token]),
      fc.array(tie("tokens"), { maxLength: 3 }).map(enclosed("[", "]")),
      fc.uniqueArray(member, { maxLength: 3, selector: ([key]) => key }).map(enclosed("{", "}")),
    ),
  };
});

test("any document is written back as it was read, but for its white space", () => {
  check(
    fc.property(tokens, fc.constantFrom("", " ", "\r\n\t"), (parts, space) => {
      const value = parseJson(space + parts.join(space) + space);
      expect(stringifyJson(value)).toBe(parts.join(""));
      expect(stringifyWithin(value, 64)).toBe(parts.join(""));
    }),
    1000,
  );
});

test("of duplicate keys the last wins, whatever the others held", () => {
  check(
    fc.property(keyText, tokens, tokens, (key, first, last) => {
      const value = parseJson(`{${key}:${first.join("")},${key}:${last.join("")}}`);
      expect(stringifyJson(value)).toBe(`{${key}:${last.join("")}}`);
    }),
  );
});

test("ordinary values are read and written as the native functions would", () => {
  check(
    fc.property(fc.json(), (text) => {
      expect(parseJson(text)).toEqual(JSON.parse(text));
      expect(stringifyJson(parseJson(text))).toBe(JSON.stringify(JSON.parse(text)));
    }),
  );
});

test.each(["", "01", "1.", "[1.50,]", "{a:1}", '"\n"', "NaN", "1.50 2"])("%j is a syntax error", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test("a __proto__ key is data, and changes no prototype", () => {
  const value = parseJson('{"__proto__":{"polluted":1.50}}');
  expect(Object.keys(value)).toEqual(["__proto__"]);
  expect(value.polluted).toBeUndefined();
});
