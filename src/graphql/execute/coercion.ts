import {
  type FieldNode,
  type GraphQLField,
  type GraphQLInputObjectType,
  type GraphQLInputType,
  getArgumentValues,
  isLeafType,
  isListType,
  isNonNullType,
  Kind,
  typeFromAST,
  type VariableDefinitionNode,
  valueFromAST,
} from "graphql";
import { isJsonObject } from "../../model/json/json.js";
import { schema } from "../schema/schema.js";

type Coerce = (value: unknown) => unknown;

interface Field {
  name: string;
  type: GraphQLInputType;
  defaultValue?: unknown;
}

/** Thrown often enough that it is made once. */
const NOT_VALID = new Error("The variables are not valid.");

/** Of the call that is under way. */
let objectsLeft = 0;

/**
 * Does what graphql-js does to valid variables, with the types looked at once and not for each value, which is a
 * fifth of the cost of a publish. It gives undefined for any others, or if they have over `maxObjects` input objects.
 */
export function compileVariables(
  definitions: readonly VariableDefinitionNode[],
): (sent: Readonly<Record<string, unknown>>, maxObjects?: number) => Record<string, unknown> | undefined {
  const coerce = compileFields(
    definitions.map((definition) => {
      const type = typeFromAST(schema, definition.type) as GraphQLInputType;
      return { name: definition.variable.name.value, type, defaultValue: valueFromAST(definition.defaultValue, type) };
    }),
  );
  // graphql-js looks variables up as plain properties, so one with such a name must not fall to a prototype.
  const hasOddName = definitions.some(({ variable }) => variable.name.value in Object.prototype);
  return (sent, maxObjects = Number.POSITIVE_INFINITY) => {
    objectsLeft = maxObjects;
    try {
      return hasOddName ? undefined : coerce(sent);
    } catch {
      return undefined;
    }
  };
}

/** Does what `getArgumentValues` does, and at a fifth of its cost where each argument is a variable or is left out. */
export function compileArguments(
  field: GraphQLField<unknown, unknown>,
  node: FieldNode,
): (variables: Readonly<Record<string, unknown>>) => Record<string, unknown> {
  const general = (variables: Readonly<Record<string, unknown>>) => getArgumentValues(field, node, variables);
  const sources = new Map<string, string>();
  for (const { name, value } of node.arguments ?? []) {
    if (value.kind !== Kind.VARIABLE || value.name.value in Object.prototype) return general;
    sources.set(name.value, value.name.value);
  }
  const compiled = field.args.map(({ name, type, defaultValue }) => ({
    name,
    defaultValue,
    variable: sources.get(name),
    isRequired: isNonNullType(type),
  }));
  return (variables) => {
    const args: Record<string, unknown> = {};
    for (const { name, defaultValue, variable, isRequired } of compiled) {
      const given = variable === undefined ? undefined : variables[variable];
      const value = given === undefined ? defaultValue : given;
      if (value == null && isRequired) return general(variables);
      if (value !== undefined) args[name] = value;
    }
    return args;
  };
}

function compile(type: GraphQLInputType): Coerce {
  const coerce = compilePresent(isNonNullType(type) ? type.ofType : type);
  const isRequired = isNonNullType(type);
  return (value) => {
    if (value != null) return coerce(value);
    if (isRequired) throw NOT_VALID;
    return null;
  };
}

function compilePresent(type: GraphQLInputType): Coerce {
  if (isLeafType(type)) return (value) => type.parseValue(value);
  if (isListType(type)) {
    const coerceItem = compile(type.ofType);
    return (value) => (Array.isArray(value) ? value.map(coerceItem) : [coerceItem(value)]);
  }
  const fields = (type as GraphQLInputObjectType).getFields();
  // On first use, since a filter holds filters.
  let coerce: ReturnType<typeof compileFields> | undefined;
  return (value) => {
    if (!isJsonObject(value) || --objectsLeft < 0) throw NOT_VALID;
    for (const name in value) if (fields[name] === undefined) throw NOT_VALID;
    coerce ??= compileFields(Object.values(fields));
    return coerce(value);
  };
}

function compileFields(
  fields: readonly Field[],
): (given: Readonly<Record<string, unknown>>) => Record<string, unknown> {
  const compiled = fields.map((field) => ({
    ...field,
    coerce: compile(field.type),
    isRequired: isNonNullType(field.type),
  }));
  return (given) => {
    const coerced: Record<string, unknown> = {};
    for (const { name, coerce, defaultValue, isRequired } of compiled) {
      const value = given[name];
      if (value !== undefined) coerced[name] = coerce(value);
      else if (defaultValue !== undefined) coerced[name] = defaultValue;
      else if (isRequired) throw NOT_VALID;
    }
    return coerced;
  };
}
