import {
  coerceInputValue,
  type GraphQLInputType,
  type GraphQLType,
  getNullableType,
  getVariableValues,
  isInputObjectType,
  isListType,
  isScalarType,
  isSpecifiedScalarType,
  typeFromAST,
} from "graphql";
import type { Filter } from "../model/filter.js";
import { isJsonObject, RawJson } from "../model/json.js";
import { explainOverflow, RequestErrors } from "./errors.js";
import type { Plan } from "./plan.js";
import { schema } from "./schema.js";

export type Variables = Readonly<Record<string, unknown>>;

export interface CheckedVariables {
  /** As graphql-js takes them. */
  given: Variables;
  /** As resolvers take them. */
  coerced: Variables;
}

const OPTIONS = { maxErrors: 10 };

export function checkVariables(plan: Plan, sent: Variables): CheckedVariables {
  const coerced = plan.coerceVariables(sent);
  if (coerced !== undefined) return { given: sent, coerced };

  const definitions = plan.operation.variableDefinitions ?? [];
  try {
    // The rare cause of failure that is not the client's fault: 10.0 for an Int was kept as exact text.
    const given = { ...sent };
    for (const { variable, type } of definitions) {
      const name = variable.name.value;
      if (Object.hasOwn(sent, name)) given[name] = roundBuiltIns(sent[name], typeFromAST(schema, type));
    }
    const checked = getVariableValues(schema, definitions, given, OPTIONS);
    if (checked.coerced !== undefined) return { given, coerced: checked.coerced };
    throw new RequestErrors(checked.errors.map((error) => explainOverflow(error, "The variables are")));
  } catch (error) {
    throw explainOverflow(error, "The variables are");
  }
}

/** For a filter that did not come through GraphQL, and must meet the same rules. */
export function checkFilterShape(filter: Filter): Filter {
  const type = schema.getType("Filter") as GraphQLInputType;
  try {
    return coerceInputValue(roundBuiltIns(filter, type), type) as Filter;
  } catch (error) {
    throw explainOverflow(error, "The filter is");
  }
}

/** Turns exact numbers into ordinary ones wherever anything but one of our own scalars is expected. */
function roundBuiltIns(value: unknown, declared: GraphQLType | undefined): unknown {
  const type = getNullableType(declared);
  if (isListType(type)) {
    return Array.isArray(value)
      ? value.map((item) => roundBuiltIns(item, type.ofType))
      : roundBuiltIns(value, type.ofType);
  }
  if (isInputObjectType(type) && isJsonObject(value)) {
    const fields = type.getFields();
    return Object.fromEntries(
      Object.entries(value).map(([name, member]) => [name, roundBuiltIns(member, fields[name]?.type)]),
    );
  }
  const takesExactNumbers = type === undefined || (isScalarType(type) && !isSpecifiedScalarType(type));
  return value instanceof RawJson && !takesExactNumbers ? Number(value.text) : value;
}
