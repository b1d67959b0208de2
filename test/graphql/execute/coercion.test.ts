import fc from "fast-check";
import {
  getArgumentValues,
  getNullableType,
  getVariableValues,
  isInputObjectType,
  isListType,
  parse,
  typeFromAST,
} from "graphql";
import { expect, test } from "vitest";
import { DEFAULT_BROKER_SETTINGS } from "../../../src/broker/settings.js";
import { RequestErrors } from "../../../src/graphql/errors.js";
import { compileArguments, compileVariables } from "../../../src/graphql/execute/variables.js";
import { buildSchema } from "../../../src/graphql/schema/schema.js";
import { check } from "../../support/properties.js";

const schema = buildSchema();

const LEAVES = {
  Int: [1, -7],
  Long: [5, "12"],
  Boolean: [true, false],
  ID: ["1", 2],
  Duration: ["5s", 10],
  DateTime: ["2030-01-01T00:00:00Z", 0],
  Ordering: ["KEY"],
  WhenFull: ["REJECT_NEW"],
  JSON: [{ a: [1] }, "x", [null]],
  String: ["", "a"],
};
const anything = fc.constantFrom(null, 1.5, "word", true, [], {}, [[null]], { unknown: 1 }, 2 ** 31);

/** Mostly valid for the type, with a wrong value here and there. */
function valueFor(declared, depth = 0) {
  const type = getNullableType(declared);
  let valid: fc.Arbitrary<unknown>;
  if (isListType(type))
    valid = fc.oneof(fc.array(valueFor(type.ofType, depth), { maxLength: 2 }), valueFor(type.ofType, depth));
  else if (!isInputObjectType(type)) valid = fc.constantFrom(...LEAVES[type.name]);
  else if (depth === 2) valid = fc.constant({});
  else valid = recordOf(Object.values(type.getFields()), depth + 1);
  return fc.oneof({ arbitrary: valid, weight: 30 }, { arbitrary: anything, weight: 1 });
}

const recordOf = (fields, depth) =>
  fc.record(Object.fromEntries(fields.map(({ name, type }) => [name, valueFor(type, depth)])), { requiredKeys: [] });

test.each([
  "$a: PublishInput!, $b: Int = 3, $c: ID! = 4",
  "$a: [PublishInput!]!, $b: DateTime",
  '$a: Filter = { path: "key", eq: null }, $b: [String!]',
  "$a: ConsumerInput, $b: PolicyInput",
  "$constructor: Int!, $toString: [ID!] = 1, $valueOf: JSON",
])("compiled variables equal graphql-js's, and are refused when it refuses them: %s", (declarations) => {
  const definitions = parse(`query (${declarations}) { head }`).definitions[0].variableDefinitions;
  const coerce = compileVariables(schema, definitions, DEFAULT_BROKER_SETTINGS);
  const fields = definitions.map(({ variable, type }) => ({
    name: variable.name.value,
    type: typeFromAST(schema, type),
  }));
  const outcomes = new Set();
  check(
    fc.property(recordOf(fields, 0), (sent) => {
      const { coerced } = getVariableValues(schema, definitions, sent);
      outcomes.add(coerced === undefined);
      if (coerced === undefined) expect(() => coerce(sent)).toThrow(RequestErrors);
      else expect(coerce(sent)).toEqual(coerced);
    }),
  );
  expect(outcomes.size).toBe(2);
});

test.each([
  "pull(consumer: $a, limit: $b, ack: $c)",
  "pull(consumer: $a, autoAck: $b)",
  'pull(consumer: "fixed", limit: $b)',
  "nack(receipts: $a, retry: $constructor)",
])("compiled arguments equal graphql-js's, and fail when it does: %s", (call) => {
  const [node] = parse(`mutation { ${call} }`).definitions[0].selectionSet.selections;
  const field = schema.getMutationType().getFields()[node.name.value];
  const argumentsFrom = compileArguments(field, node);
  const outcomeOf = (run) => {
    try {
      return { ...run() };
    } catch (error) {
      return error.message;
    }
  };
  const value = fc.constantFrom(null, false, 0, "", ["r"]);
  check(
    fc.property(fc.record({ a: value, b: value, c: value }, { requiredKeys: [] }), (variables) => {
      expect(outcomeOf(() => argumentsFrom(variables))).toStrictEqual(
        outcomeOf(() => getArgumentValues(field, node, variables)),
      );
    }),
  );
});
