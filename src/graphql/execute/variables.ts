import {
  type FieldNode,
  GraphQLError,
  type GraphQLField,
  type GraphQLInputType,
  type GraphQLSchema,
  getArgumentValues,
  getVariableValues,
  isNonNullType,
  Kind,
  typeFromAST,
  type VariableDefinitionNode,
  valueFromAST,
} from "graphql";
import { type Limits, limitExceeded } from "../../model/limits.js";
import type { Variables } from "../document.js";
import { explainOverflow, RequestErrors } from "../errors.js";
import { type Coerce, Coercion, compileCoercion, describeInput, MAX_INPUT_ERRORS } from "./coercion.js";
import { parsePayloadTexts } from "./payload-texts.js";

/** An input object is copied and checked field by field, which costs as much as parsing this many values. */
const VALUES_PER_OBJECT = 20;
/** A variable may be named `constructor`. `Object.create(null)` itself would make a slower kind of object. */
const NO_MEMBERS = Object.create(null);

/** Compiles what `getVariableValues` does for one operation. The function throws if the variables are not valid. */
export function compileVariables(
  schema: GraphQLSchema,
  definitions: readonly VariableDefinitionNode[],
  limits: Limits,
): (sent: Variables) => Variables {
  const maxObjects = Math.max(limits.maxRequestValues / VALUES_PER_OBJECT, limits.maxBatchMessages + 1);
  const objects = new Map<GraphQLInputType, Coerce>();
  const variables = definitions.map((node) => {
    const type = typeFromAST(schema, node.type) as GraphQLInputType;
    const defaultValue = valueFromAST(node.defaultValue, type);
    const coerce = compileCoercion(type, objects);
    return { node, name: node.variable.name.value, defaultValue, coerce, isRequired: isNonNullType(type) };
  });

  function explainErrors({ errors }: Coercion, sent: Variables): GraphQLError[] {
    // So that an error can show them.
    for (const { name } of variables) parsePayloadTexts(sent[name]);
    return errors.map((error) => {
      const [name] = error.path;
      const message = `Variable "$${name}" got invalid value ${describeInput(error)}; ${error.cause.message}`;
      const nodes = variables.find((variable) => variable.name === name)?.node;
      return new GraphQLError(message, { nodes, originalError: error.cause });
    });
  }

  return (sent) => {
    const coercion = new Coercion(maxObjects);
    const coerced: Record<string, unknown> = Object.create(NO_MEMBERS);
    const missing: VariableDefinitionNode[] = [];
    try {
      for (const { node, name, defaultValue, coerce, isRequired } of variables) {
        const given = Object.hasOwn(sent, name) ? sent[name] : undefined;
        if (given === undefined && defaultValue !== undefined) coerced[name] = defaultValue;
        else if (given == null && isRequired) missing.push(node);
        else if (given !== undefined) coerced[name] = coercion.member(name, given, coerce);
      }
    } catch (error) {
      throw explainOverflow(error, "The variables are");
    }
    if (coercion.errors.length > 0) throw new RequestErrors(explainErrors(coercion, sent));
    if (coercion.objectsLeft < 0) {
      const finding = `The variables have too many input objects, each of which counts as ${VALUES_PER_OBJECT} values`;
      throw limitExceeded(limits, "maxRequestValues", finding, "Send smaller batches.");
    }
    if (missing.length === 0) return coerced;
    throw new RequestErrors(getVariableValues(schema, missing, sent, { maxErrors: MAX_INPUT_ERRORS }).errors ?? []);
  };
}

/** Does what `getArgumentValues` does, and at a fifth of its cost where each argument is a variable or is left out. */
export function compileArguments(
  field: GraphQLField<unknown, unknown>,
  node: FieldNode,
): (variables: Variables) => Record<string, unknown> {
  const general = (variables: Variables) => getArgumentValues(field, node, variables);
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
