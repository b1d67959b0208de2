import {
  type DocumentNode,
  GraphQLError,
  type GraphQLInputType,
  type GraphQLSchema,
  Kind,
  type OperationDefinitionNode,
  validate,
} from "graphql";
import { LRUCache } from "lru-cache";
import { badInput, quote } from "../../model/errors.js";
import type { TypeSet } from "../../model/event-types/definitions.js";
import type { Filter } from "../../model/filter/filter.js";
import type { Limits } from "../../model/limits.js";
import { cacheSize } from "../../runtime/memory-limit.js";
import { parseDocument } from "../document.js";
import { explainOverflow, RequestErrors } from "../errors.js";
import { checkDocumentSize, repeatsTooMuch } from "../limits/document-size.js";
import { buildSchema } from "../schema/schema.js";
import { type Coerce, Coercion, compileCoercion, describeInput } from "./coercion.js";
import { Plan } from "./plan.js";
import { RenderCache } from "./render-cache.js";

const MAX_CACHE_BYTES = 16 * 1024 * 1024;
/** A syntax tree is up to about this many times the size of its text. */
const TREE_BYTES_PER_CHARACTER = 64;
const MAX_ERRORS = 10;

interface CachedDocument {
  document: DocumentNode;
  /** Each is planned when it is first asked for. */
  operations: { node: OperationDefinitionNode; plan?: Plan }[];
}

export function createServedSchema(limits: Limits, types?: TypeSet, renderCache?: RenderCache): ServedSchema {
  return new ServedSchema(buildSchema(types), limits, renderCache);
}

/** A schema, and all that is cached from it. A running operation keeps to its own, unless it has a `LivePlan`. */
export class ServedSchema {
  readonly #coerceFilter: Coerce;
  readonly #documents = new LRUCache<string, CachedDocument>({
    maxSize: cacheSize(MAX_CACHE_BYTES),
    // A long document has its data inline, and will not come again.
    maxEntrySize: MAX_CACHE_BYTES / 16,
    sizeCalculation: (_, text) => (text.length + 64) * TREE_BYTES_PER_CHARACTER,
  });

  constructor(
    readonly schema: GraphQLSchema,
    readonly limits: Limits,
    readonly renderCache = new RenderCache(),
  ) {
    this.#coerceFilter = compileCoercion(schema.getType("Filter") as GraphQLInputType);
  }

  /** Parses, validates and plans a document, or finds that in the cache. Throws if it is not valid. */
  plan(text: string, operationName?: string | null): Plan {
    let cached = this.#documents.get(text);
    if (cached === undefined) {
      const document = this.#read(text);
      const operations = document.definitions
        .filter((definition): definition is OperationDefinitionNode => definition.kind === Kind.OPERATION_DEFINITION)
        .map((node) => ({ node }));
      cached = { document, operations };
      this.#documents.set(text, cached);
    }
    const { document, operations } = cached;
    if (!operationName && operations.length > 1) {
      throw badInput("The document has several operations. Choose one with operationName.");
    }
    const operation = operationName ? operations.find(({ node }) => node.name?.value === operationName) : operations[0];
    if (operation === undefined) throw badInput(`The document has no operation named ${quote(operationName ?? "")}.`);
    operation.plan ??= new Plan(this, document, operation.node);
    return operation.plan;
  }

  /** For when another has taken its place, since running operations may keep it for long. */
  forgetPlans(): void {
    this.#documents.clear();
  }

  /** Checks a filter that did not come through GraphQL, by the same rules. */
  coerceFilter(filter: Filter): Filter {
    const coercion = new Coercion();
    try {
      const coerced = coercion.member("value", filter, this.#coerceFilter) as Filter;
      const [error] = coercion.errors;
      if (error === undefined) return coerced;
      throw badInput(`Invalid value ${describeInput(error)}: ${error.cause.message}`);
    } catch (error) {
      throw explainOverflow(error, "The filter is");
    }
  }

  #read(text: string): DocumentNode {
    const { schema, limits } = this;
    try {
      const document = parseDocument(text, limits);
      checkDocumentSize(document, limits);
      const errors = findErrors(schema, document, limits);
      if (errors.length > 0) throw new RequestErrors(errors.map((error) => explainOverflow(error, "The document is")));
      return document;
    } catch (error) {
      throw explainOverflow(error, "The document is");
    }
  }
}

/** Validates, and rewords the two errors whose cause graphql-js does not name. */
function findErrors(schema: GraphQLSchema, document: DocumentNode, limits: Limits): readonly GraphQLError[] {
  let errors: readonly GraphQLError[];
  try {
    errors = validate(schema, document, undefined, { maxErrors: MAX_ERRORS });
  } catch (error) {
    // It counts a subscription's root fields without the variables, and then blames the client for their absence.
    if (!(error instanceof GraphQLError && error.message.endsWith("was not provided a runtime value."))) throw error;
    const message = "A subscription's root field cannot depend on a variable. Move @skip or @include below it.";
    return [new GraphQLError(message, { nodes: error.nodes })];
  }
  if (errors.length === 1 && errors[0]?.message === "Validation aborted.") throw repeatsTooMuch(limits);
  return errors;
}
