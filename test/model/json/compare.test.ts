import fc from "fast-check";
import { expect, test } from "vitest";
import { isOneOf, jsonOrder } from "../../../src/model/json/compare.js";
import { parseJson } from "../../../src/model/json/parse.js";
import { check, numberText } from "../../support/properties.js";

const jsonEquals = (left, right) => isOneOf([right])(left);

/** The number times 10^1100, which is whole for every number generated. */
function scaled(text) {
  const [, whole, fraction = "", exponent = "0"] = /^(-?\d+)(?:\.(\d+))?(?:e(.+))?$/i.exec(text);
  return BigInt(whole + fraction) * 10n ** BigInt(1100 + Number(exponent) - fraction.length);
}

function expectSameAsBigInt(left, right) {
  const expected = Math.sign(Number(scaled(left) - scaled(right)));
  expect(Math.sign(jsonOrder(parseJson(left), parseJson(right))) + 0).toBe(expected);
  expect(jsonEquals(parseJson(left), parseJson(right))).toBe(expected === 0);
  expect(jsonEquals(parseJson(`[${left}]`), parseJson(`[${right}]`))).toBe(expected === 0);
}

test("numbers compare as whole-number arithmetic says", () => {
  check(fc.property(numberText, numberText, expectSameAsBigInt), 2000);
});

test("a number equals itself written another way, and differs from its nearest neighbours", () => {
  check(
    fc.property(numberText, fc.bigInt(-1n, 1n), (text, step) => {
      expectSameAsBigInt(text, `${scaled(text) + step}e-1100`);
    }),
  );
});

test.each([
  ['{"a":1,"b":[2]}', '{"b":[2.0],"a":1}', true],
  ["[1,2]", "[2,1]", false],
  ['{"a":null}', "{}", false],
  ["[]", "{}", false],
  ['"1"', "1", false],
  ["1.50", '{"text":"1.50"}', false],
  ['{"__proto__":{}}', '{"a":{}}', false],
])("whether %s equals %s is %s", (left, right, expected) => {
  expect(jsonEquals(parseJson(left), parseJson(right))).toBe(expected);
  expect(jsonEquals(parseJson(right), parseJson(left))).toBe(expected);
});
