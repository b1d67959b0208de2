import { expect, test } from "vitest";
import { parseFilterTerms } from "../../../src/model/filter/shorthand.js";
import { RawJson } from "../../../src/model/json/json.js";

const path = "payload.a";

test.each([
  ["payload.a=done", { path, eq: "done" }],
  ["payload.a == 5", { path, eq: 5 }],
  ['payload.a="5"', { path, eq: "5" }],
  ["payload.a='5'", { path, eq: "5" }],
  ["payload.a=9007199254740993", { path, eq: new RawJson("9007199254740993") }],
  ["payload.a=<b>", { path, eq: "<b>" }],
  ["payload.a!=null", { not: { path, eq: null } }],
  ["payload.a>=2030-01-01", { path, gte: "2030-01-01" }],
  ["payload.a^=12", { path, prefix: "12" }],
  ["payload.a*=7", { or: ["7", 7].map((contains) => ({ path, contains })) }],
  ["payload.a*=null", { or: ["null", "null"].map((contains) => ({ path, contains })) }],
  ["payload.a", { path, exists: true }],
  ['payload["a=b"]=c=d', { path: 'payload["a=b"]', eq: "c=d" }],
  ["key=5", { path: "key", eq: "5" }],
])("%s means what it says", (term, filter) => {
  expect(parseFilterTerms([term])).toEqual(filter);
});

test.each(["===", "!==", "=>", "=<", "<>"])("%s is refused, and not left to match nothing", (operator) => {
  expect(() => parseFilterTerms([`payload.a ${operator} 5`])).toThrow(`uses ${operator}.`);
});
