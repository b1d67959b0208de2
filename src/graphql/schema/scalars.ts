import { GraphQLError, type GraphQLScalarTypeConfig, Kind, type ValueNode } from "graphql";
import { badInput } from "../../model/errors.js";
import { type Json, type JsonObject, jsonNumber, RawJson, toDouble } from "../../model/json/json.js";
import { formatDateTime, parseDateTime } from "../../model/time/date-time.js";
import { formatDuration, parseDuration } from "../../model/time/duration.js";
import type { Variables } from "../document.js";

/** Not `GraphQLScalarType`s, which would replace the descriptions that schema.graphql gives. */
type Scalar = Omit<GraphQLScalarTypeConfig<unknown, unknown>, "name">;

export const scalars: Record<string, Scalar> = {
  // Results may contain `RawJson`, so they are written by `stringifyJson`.
  JSON: { parseValue: (value) => value, parseLiteral: literalToJson },
  Long: numberScalar(parseLong, (value) => value),
  DateTime: numberScalar(parseDateTime, formatDateTime),
  Duration: numberScalar(parseDuration, formatDuration),
};

/** `Long` where there are event types. A number that a double would round stays `RawJson`. */
export const LONG_OF_ANY_LENGTH: Scalar = {
  parseValue: parseAnyLong,
  parseLiteral: (node) => parseAnyLong(literalToJson(node)),
};

function parseAnyLong(value: unknown): number | RawJson {
  const text = value instanceof RawJson ? value.text : typeof value === "object" ? "" : String(value);
  const [, sign, digits] = /^(-?)0*([1-9]\d*|0)$/.exec(text) ?? [];
  if (digits !== undefined && !Number.isSafeInteger(Number(digits))) return new RawJson(sign + digits);
  const number = value instanceof RawJson || digits !== undefined ? Number(text) : undefined;
  if (Number.isSafeInteger(number)) return number as number;
  throw badInput("A Long is a whole number.");
}

/** For an input of the broker's own, which has no use for what only `LONG_OF_ANY_LENGTH` lets through. */
export function refuseLongDigits<Input extends object>(input: Input): Input {
  for (const value of Object.values(input)) if (value instanceof RawJson) parseLong(value);
  return input;
}

function numberScalar(parse: (value: unknown) => number, format: (value: number) => string | number): Scalar {
  const parseValue = (value: unknown): number => parse(toDouble(value));
  return {
    serialize: (value) => format(value as number),
    parseValue,
    parseLiteral: (node) => parseValue(literalToJson(node)),
  };
}

/** Clients whose own numbers stop short of 2^53 send these as text. */
function parseLong(value: unknown): number {
  const number = typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value;
  if (Number.isSafeInteger(number)) return number as number;
  throw badInput("A Long is a whole number below 2^53.");
}

function literalToJson(node: ValueNode, variables?: Variables | null): Json {
  switch (node.kind) {
    case Kind.NULL:
      return null;
    case Kind.INT:
    case Kind.FLOAT:
      return jsonNumber(node.value);
    case Kind.STRING:
    case Kind.BOOLEAN:
      return node.value;
    case Kind.ENUM:
      throw new GraphQLError(`${node.value} is not JSON. Put it in double quotes.`, { nodes: node });
    case Kind.LIST:
      return node.values.map((item) => literalToJson(item, variables));
    case Kind.OBJECT:
      // fromEntries defines its keys, so one named __proto__ survives.
      return Object.fromEntries(
        node.fields.map((field) => [field.name.value, literalToJson(field.value, variables)]),
      ) as JsonObject;
    case Kind.VARIABLE:
      return variables != null && Object.hasOwn(variables, node.name.value)
        ? ((variables[node.name.value] ?? null) as Json)
        : null;
  }
}
