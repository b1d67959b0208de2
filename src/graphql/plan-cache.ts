import { type DocumentNode, GraphQLError, Kind, type OperationDefinitionNode, parse, validate } from "graphql";
import { LRUCache } from "lru-cache";
import { BrokerError, badInput, quote } from "../model/errors.js";
import { type Limits, limitExceeded } from "../model/limits.js";
import { checkDocumentSize } from "./document-size.js";
import { explainOverflow, RequestErrors } from "./errors.js";
import { Plan } from "./plan.js";
import { schema } from "./schema.js";

const MAX_CACHE_BYTES = 16 * 1024 * 1024;
/** A syntax tree, with its tokens, is about this many times the size of its text. */
const TREE_BYTES_PER_CHARACTER = 64;
const MAX_ERRORS = 10;

/** Parses, checks and plans each document once. */
export class PlanCache {
  readonly #documents = new LRUCache<string, Plan[]>({
    maxSize: MAX_CACHE_BYTES,
    // A long document has its data inline, and will not come again.
    maxEntrySize: MAX_CACHE_BYTES / 16,
    sizeCalculation: (_, text) => (text.length + 64) * TREE_BYTES_PER_CHARACTER,
  });

  constructor(private readonly limits: Limits) {}

  get(text: string, operationName: string | null | undefined): Plan {
    let plans = this.#documents.get(text);
    if (plans === undefined) {
      const document = this.#read(text);
      plans = document.definitions
        .filter((definition): definition is OperationDefinitionNode => definition.kind === Kind.OPERATION_DEFINITION)
        .map((operation) => new Plan(document, operation));
      this.#documents.set(text, plans);
    }
    if (!operationName && plans.length === 1) return plans[0] as Plan;
    if (!operationName) throw badInput("The document has several operations. Choose one with operationName.");
    const plan = plans.find(({ operation }) => operation.name?.value === operationName);
    if (plan === undefined) throw badInput(`The document has no operation named ${quote(operationName)}.`);
    return plan;
  }

  #read(text: string): DocumentNode {
    const { limits } = this;
    try {
      const document = parse(text, { maxTokens: limits.maxDocumentTokens });
      checkDocumentSize(document, limits);
      const errors = findErrors(document);
      if (errors.length > 0) throw new RequestErrors(errors.map((error) => explainOverflow(error, "The document is")));
      return document;
    } catch (error) {
      if (error instanceof GraphQLError && error.message.endsWith("tokens. Parsing aborted.")) {
        throw limitExceeded(limits, "maxDocumentTokens", "The document has too many tokens", "Send data as variables.");
      }
      throw explainOverflow(error, "The document is");
    }
  }
}

/** Validates, and puts words to the two refusals whose cause graphql-js does not name. */
function findErrors(document: DocumentNode): readonly GraphQLError[] {
  let errors: readonly GraphQLError[];
  try {
    errors = validate(schema, document, undefined, { maxErrors: MAX_ERRORS });
  } catch (error) {
    // It counts a subscription's root fields without the variables, and then blames the client for their absence.
    if (!(error instanceof GraphQLError && error.message.endsWith("was not provided a runtime value."))) throw error;
    const message = "A subscription's root field cannot depend on a variable. Move @skip or @include below it.";
    return [new GraphQLError(message, { nodes: error.nodes })];
  }
  if (errors.length === 1 && errors[0]?.message === "Validation aborted.") {
    throw new BrokerError("LIMIT_EXCEEDED", "The document repeats too many fields to be checked. Select each once.");
  }
  return errors;
}
