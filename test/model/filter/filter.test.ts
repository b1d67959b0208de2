import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { compileFilter } from "../../../src/model/filter/filter.js";
import { Selection, toSelection } from "../../../src/model/filter/selection.js";
import { ANYONE } from "../../../src/model/grants.js";
import { parseJson } from "../../../src/model/json/parse.js";
import { DEFAULT_LIMITS } from "../../../src/model/limits.js";
import { check } from "../../support/properties.js";

function accepts(filter, { topic = "t", key = null, payloadText, headersText = "{}" }) {
  const message = { id: 1, topic, key, payloadText, headersText, bytes: 1, createdAt: 0, expiresAt: null };
  return toSelection({ topics: [">"], filter }, ANYONE, DEFAULT_LIMITS).accepts(message, 0);
}

const text = fc.constantFrom("", "a", "ab", "b", "1");
const ordered = fc.oneof(text, fc.constantFrom(-1, 0, 1, 1.5));
const recordOf = (values) =>
  fc.dictionary(fc.constantFrom("a", "a.b", "0"), values, { maxKeys: 3, noNullPrototype: true });
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.oneof(ordered, fc.constantFrom(null, true, false)),
    fc.array(tie("value"), { maxLength: 2 }),
    recordOf(tie("value")),
  ),
}));

const member = (holder, name) => (holder?.constructor === Object ? holder[name] : undefined);
const element = (holder, index) => (Array.isArray(holder) ? holder[index] : undefined);
const PATHS = {
  topic: ({ topic }) => topic,
  key: ({ key }) => key ?? undefined,
  "headers.a": ({ headers }) => headers.a,
  "headers.a.b": ({ headers }) => headers["a.b"],
  'headers["a"]': ({ headers }) => headers.a,
  "headers.constructor": () => undefined,
  payload: ({ payload }) => payload,
  "payload.a": ({ payload }) => member(payload, "a"),
  "payload.0": ({ payload }) => member(payload, "0"),
  "payload[0]": ({ payload }) => element(payload, 0),
  'payload["a.b"]': ({ payload }) => member(payload, "a.b"),
  "payload.a[1]": ({ payload }) => element(member(payload, "a"), 1),
  "payload[0].a": ({ payload }) => member(element(payload, 0), "a"),
  "payload.length": () => undefined,
};

const OPERATORS = {
  eq: [value, (found, given) => isDeepStrictEqual(found, given)],
  in: [fc.array(value, { maxLength: 4 }), (found, given) => given.some((one) => isDeepStrictEqual(found, one))],
  gt: [ordered, (found, given) => typeof found === typeof given && found > given],
  gte: [ordered, (found, given) => typeof found === typeof given && found >= given],
  lt: [ordered, (found, given) => typeof found === typeof given && found < given],
  lte: [ordered, (found, given) => typeof found === typeof given && found <= given],
  prefix: [text, (found, given) => typeof found === "string" && found.startsWith(given)],
  contains: [
    value.filter((given) => given !== null),
    (found, given) =>
      Array.isArray(found)
        ? found.some((one) => isDeepStrictEqual(one, given))
        : typeof found === "string" && typeof given === "string" && found.includes(given),
  ],
  exists: [fc.boolean(), (found, given) => (found !== undefined) === given],
};

function naive(filter, message) {
  return Object.entries(filter).every(([name, given]) => {
    if (name === "path" || (given === null && name !== "eq")) return true;
    if (name === "and") return given.every((part) => naive(part, message));
    if (name === "or") return given.some((part) => naive(part, message));
    if (name === "not") return !naive(given, message);
    return OPERATORS[name][1](PATHS[filter.path](message), given);
  });
}

const operator = fc.oneof(...Object.entries(OPERATORS).map(([name, [given]]) => fc.record({ [name]: given })));
const unset = fc.constantFrom("in", "gt", "lte", "prefix", "contains", "exists", "and", "or", "not");
const term = fc
  .tuple(unset, fc.constantFrom(...Object.keys(PATHS)), fc.array(operator, { minLength: 1, maxLength: 2 }))
  .map(([name, path, operators]) => Object.assign({ [name]: null, path }, ...operators));
const { filter } = fc.letrec((tie) => {
  const parts = fc.array(tie("filter"), { maxLength: 3 });
  const logic = fc.record({ and: parts, or: parts, not: tie("filter") }, { requiredKeys: [] });
  const both = fc.tuple(term, logic).map(([one, other]) => ({ ...one, ...other }));
  return { filter: fc.oneof({ maxDepth: 2 }, term, term, logic, both) };
});
const message = fc.record({
  topic: fc.constantFrom("a", "ab", "b"),
  key: fc.option(text),
  headers: recordOf(text),
  payload: value,
});

test("a filter passes the same messages as a naive model", () => {
  check(
    fc.property(filter, fc.array(message, { minLength: 5 }), (chosen, list) => {
      const texts = (one) => ({ payloadText: JSON.stringify(one.payload), headersText: JSON.stringify(one.headers) });
      expect(list.map((one) => accepts(chosen, { ...one, ...texts(one) }))).toEqual(
        list.map((one) => naive(chosen, one)),
      );
    }),
    600,
  );
});

test.each([
  ['"eq":9007199254740993', "9007199254740993", true],
  ['"eq":9007199254740993', "9007199254740992", false],
  ['"gt":9007199254740992', "9007199254740993", true],
  ['"in":[1.50]', "1.5", true],
  ['"in":[1.5]', "1.50", true],
  ['"in":[0]', "-0", true],
  ['"lt":1e401', "1e400", true],
  ['"contains":1', "[1.0]", true],
])("numbers are filtered by exact value: %s on %s is %s", (operation, payloadText, expected) => {
  expect(accepts(parseJson(`{"path":"payload",${operation}}`), { payloadText })).toBe(expected);
});

test("a path does not reach inside an exact number", () => {
  expect(accepts({ path: "payload.text", exists: true }, { payloadText: "1.50" })).toBe(false);
});

const listOf = (make) => Array.from({ length: 1000 }, (_, index) => make(index));
const WIDE_OBJECT = `{${listOf((index) => `"k${index}":1`)}}`;

test.each([
  ["in, with 64-bit ids", `"in":[${listOf((index) => 2n ** 62n + BigInt(index))}]`, "4611686018427387905", "7"],
  ["in, with objects", `"in":[${listOf((index) => `{"a":${index},"b":2}`)}]`, '{"b":2,"a":7.0}', '{"a":-1,"b":2}'],
  ["eq, with a wide object", `"eq":${WIDE_OBJECT}`, WIDE_OBJECT, "{}"],
  ["contains, with a wide object", `"contains":${WIDE_OBJECT}`, `[1,${WIDE_OBJECT}]`, "[{}]"],
])("a large operand is read once, and not for each message: %s", (_, operation, matching, other) => {
  let reads = 0;
  const counting = (value) =>
    typeof value !== "object"
      ? value
      : new Proxy(value, {
          get: (target, name) => ++reads && counting(target[name]),
          ownKeys: (target) => ++reads && Reflect.ownKeys(target),
        });
  const holds = compileFilter(counting(parseJson(`{"path":"payload",${operation}}`)));
  reads = 0;
  const messageOf = (payloadText) => ({ topic: "t", bytes: 1, payloadText, headersText: "{}" });
  expect([holds(messageOf(matching)), holds(messageOf(other))]).toEqual([true, false]);
  expect(reads).toBe(0);
});

test("a stored filter is parsed once, however often its selection is made", () => {
  const filterText = '{"path":"key","eq":"parsed once"}';
  const parse = vi.spyOn(JSON, "parse");
  onTestFinished(() => parse.mockRestore());
  for (let made = 0; made < 3; made++) new Selection({ topics: ["t"], filterText });
  expect(parse.mock.calls.filter(([text]) => text === filterText)).toHaveLength(1);
});
