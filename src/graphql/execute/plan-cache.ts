import { type DocumentNode, GraphQLError, Kind, type OperationDefinitionNode, validate } from "graphql";
import { LRUCache } from "lru-cache";
import { badInput, quote } from "../../model/errors.js";
import type { Limits } from "../../model/limits.js";
import { explainOverflow, RequestErrors } from "../errors.js";
import { checkDocumentSize, repeatsTooMuch } from "../limits/document-size.js";
import { schema } from "../schema/schema.js";
import { parseDocument } from "./parser.js";
import { Plan } from "./plan.js";

const MAX_CACHE_BYTES = 16 * 1024 * 1024;
/** A syntax tree is up to about this many times the size of its text. */
const TREE_BYTES_PER_CHARACTER = 64;
const MAX_ERRORS = 10;

interface Planned {
  document: DocumentNode;
  /** Each is planned when it is first asked for. */
  operations: { node: OperationDefinitionNode; plan?: Plan }[];
}

/** Parses, checks and plans each document once. */
export class PlanCache {
  readonly #documents = new LRUCache<string, Planned>({
    maxSize: MAX_CACHE_BYTES,
    // A long document has its data inline, and will not come again.
    maxEntrySize: MAX_CACHE_BYTES / 16,
    sizeCalculation: (_, text) => (text.length + 64) * TREE_BYTES_PER_CHARACTER,
  });

  constructor(private readonly limits: Limits) {}

  get(text: string, operationName: string | null | undefined): Plan {
    let planned = this.#documents.get(text);
    if (planned === undefined) {
      const document = this.#read(text);
      const operations = document.definitions
        .filter((definition): definition is OperationDefinitionNode => definition.kind === Kind.OPERATION_DEFINITION)
        .map((node) => ({ node }));
      planned = { document, operations };
      this.#documents.set(text, planned);
    }
    const { document, operations } = planned;
    if (!operationName && operations.length > 1) {
      throw badInput("The document has several operations. Choose one with operationName.");
    }
    const operation = operationName ? operations.find(({ node }) => node.name?.value === operationName) : operations[0];
    if (operation === undefined) throw badInput(`The document has no operation named ${quote(operationName ?? "")}.`);
    operation.plan ??= new Plan(document, operation.node);
    return operation.plan;
  }

  #read(text: string): DocumentNode {
    const { limits } = this;
    try {
      const document = parseDocument(text, limits);
      checkDocumentSize(document, limits);
      const errors = findErrors(document, limits);
      if (errors.length > 0) throw new RequestErrors(errors.map((error) => explainOverflow(error, "The document is")));
      return document;
    } catch (error) {
      throw explainOverflow(error, "The document is");
    }
  }
}

/** Validates, and puts words to the two refusals whose cause graphql-js does not name. */
function findErrors(document: DocumentNode, limits: Limits): readonly GraphQLError[] {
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
