import {
  type DocumentNode,
  type FieldNode,
  type GraphQLField,
  type GraphQLObjectType,
  Kind,
  type OperationDefinitionNode,
  visit,
} from "graphql";
import { collectFields } from "graphql/execution/collectFields.js";
import { QueryCost } from "../limits/query-cost.js";
import { schema } from "../schema/schema.js";
import { compileArguments, compileVariables } from "./coercion.js";
import { fragmentsOf } from "./fragments.js";
import { spanOf } from "./parser.js";
import { variablesToParse } from "./payload-texts.js";
import { compileRenderer, type Renderer } from "./render.js";
import type { Variables } from "./variables.js";

/** An operation's one root field, with all below it compiled. */
export interface CompiledRoot extends Renderer {
  readonly field: GraphQLField<unknown, unknown>;
  readonly nodes: readonly FieldNode[];
  readonly responseKey: string;
  readonly argumentsFrom: ReturnType<typeof compileArguments>;
  /** The text of a result, up to the field's value. */
  readonly opening: string;
}

const MAX_VARIANTS = 16;
const SHORT_DOCUMENT_TOKENS = 300;
const BYTES_PER_TOKEN = 200;

/** One operation of a valid document. */
export class Plan {
  /** Whether it may stay open for long: a subscription, or a field that was told to wait. */
  readonly isLasting: boolean;
  readonly cost: QueryCost;
  /** Roughly the memory that it keeps alive, unless it is so short that it is likely to be shared. */
  readonly weight: number;
  readonly coerceVariables: ReturnType<typeof compileVariables>;
  readonly variablesToParse: readonly string[];
  /** Only these change what is selected. Keying on all the variables would give every subscriber its own copy. */
  readonly #conditions: string[];
  readonly #variants = new Map<string, CompiledRoot | undefined>();

  constructor(
    readonly document: DocumentNode,
    readonly operation: OperationDefinitionNode,
  ) {
    const conditions = new Set<string>();
    let isLasting = operation.operation === "subscription";
    for (const definition of [operation, ...Object.values(fragmentsOf(document))]) {
      visit(definition.selectionSet, {
        Directive(directive) {
          for (const { value } of directive.arguments ?? [])
            if (value.kind === Kind.VARIABLE) conditions.add(value.name.value);
        },
        Argument(argument) {
          isLasting ||= argument.name.value === "wait";
          return false;
        },
      });
    }
    this.#conditions = [...conditions];
    this.isLasting = isLasting;
    this.coerceVariables = compileVariables(operation.variableDefinitions ?? []);
    this.variablesToParse = variablesToParse(operation, fragmentsOf(document));
    this.cost = new QueryCost(operation, fragmentsOf(document));
    this.weight = Math.max(0, spanOf(document).tokens - SHORT_DOCUMENT_TOKENS) * BYTES_PER_TOKEN;
  }

  /** Undefined if the operation has several root fields or selects anything that is not plain data. */
  compiledFor(variables: Variables): CompiledRoot | undefined {
    const key = this.#conditions.length === 0 ? "" : this.#conditions.map((name) => variables[name]).join();
    if (!this.#variants.has(key)) {
      if (this.#variants.size === MAX_VARIANTS) this.#variants.clear();
      this.#variants.set(key, this.#compile(variables));
    }
    return this.#variants.get(key);
  }

  #compile(variables: Variables): CompiledRoot | undefined {
    const fragments = fragmentsOf(this.document);
    const rootType = schema.getRootType(this.operation.operation) as GraphQLObjectType;
    const [first, ...others] = collectFields(schema, fragments, variables, rootType, this.operation.selectionSet);
    if (first === undefined || others.length > 0) return undefined;
    const [responseKey, nodes] = first;
    const node = nodes[0] as FieldNode;
    const field = rootType.getFields()[node.name.value];
    const renderer = field && compileRenderer(field.type, nodes, { fragments, variables });
    if (field === undefined || renderer === undefined) return undefined;
    const argumentsFrom = compileArguments(field, node);
    return { ...renderer, field, nodes, responseKey, argumentsFrom, opening: `{"data":{"${responseKey}":` };
  }
}
