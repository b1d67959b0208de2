import {
  coerceInputValue,
  GraphQLError,
  type GraphQLInputType,
  getVariableValues,
  typeFromAST,
  type VariableDefinitionNode,
} from "graphql";
import type { Filter } from "../../model/filter/filter.js";
import { type Limits, limitExceeded } from "../../model/limits.js";
import { explainOverflow, RequestErrors } from "../errors.js";
import { schema } from "../schema/schema.js";
import { parsePayloadTexts } from "./payload-texts.js";
import type { Plan } from "./plan.js";
import { FaultFinder } from "./variable-faults.js";

export type Variables = Readonly<Record<string, unknown>>;

export interface CheckedVariables {
  /** As graphql-js takes them. */
  given: Variables;
  /** As resolvers take them. */
  coerced: Variables;
}

const MAX_ERRORS = 10;
/** An input object is copied and checked field by field, which costs as much as parsing this many values. */
const VALUES_PER_OBJECT = 20;

/** Takes `sent` over, and may change it. */
export function checkVariables(plan: Plan, sent: Variables, limits: Limits): CheckedVariables {
  const maxObjects = Math.max(limits.maxRequestValues / VALUES_PER_OBJECT, limits.maxBatchMessages + 1);
  for (const name of plan.variablesToParse) parsePayloadTexts(sent[name]);
  const coerced = plan.coerceVariables(sent, maxObjects);
  if (coerced !== undefined) return { given: sent, coerced };

  const definitions = plan.operation.variableDefinitions ?? [];
  // So that an error can show them.
  for (const { variable } of definitions) parsePayloadTexts(sent[variable.name.value]);
  try {
    const given = sent as Record<string, unknown>;
    const finder = new FaultFinder(maxObjects);
    const errors = definitions.flatMap((definition) => findFaults(finder, definition, given));
    if (errors.length > 0) throw new RequestErrors(errors);
    if (finder.objects > maxObjects) {
      const finding = `The variables have too many input objects, each of which counts as ${VALUES_PER_OBJECT} values`;
      throw limitExceeded(limits, "maxRequestValues", finding, "Send smaller batches.");
    }
    // What is left: a variable that is missing, and the rare failures that are not the client's fault.
    const rounded = plan.coerceVariables(given);
    if (rounded !== undefined) return { given, coerced: rounded };
    const checked = getVariableValues(schema, definitions, given, { maxErrors: MAX_ERRORS });
    if (checked.coerced !== undefined) return { given, coerced: checked.coerced };
    throw new RequestErrors(checked.errors.map((error) => explainOverflow(error, "The variables are")));
  } catch (error) {
    throw explainOverflow(error, "The variables are");
  }
}

function findFaults(
  finder: FaultFinder,
  definition: VariableDefinitionNode,
  variables: Record<string, unknown>,
): GraphQLError[] {
  const name = definition.variable.name.value;
  if (!Object.hasOwn(variables, name) || variables[name] == null) return [];
  const earlier = finder.faults.length;
  variables[name] = finder.check(variables[name], typeFromAST(schema, definition.type) as GraphQLInputType);
  return finder.faults.slice(earlier).map(({ path, value, error }) => {
    if (error instanceof RangeError) throw error;
    const where = path === "" ? "" : ` at "${name}${path}"`;
    const message = `Variable "$${name}" got invalid value ${value}${where}; ${error.message}`;
    return new GraphQLError(message, { nodes: definition, originalError: error });
  });
}

/** For a filter that did not come through GraphQL, and must meet the same rules. */
export function checkFilterShape(filter: Filter): Filter {
  const type = schema.getType("Filter") as GraphQLInputType;
  try {
    return coerceInputValue(new FaultFinder().check(filter, type), type) as Filter;
  } catch (error) {
    throw explainOverflow(error, "The filter is");
  }
}
