import {
  type ASTNode,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  Kind,
  type SelectionSetNode,
} from "graphql";
import { type Limits, limitExceeded } from "../../model/limits.js";
import { fragmentsOf, spanOf } from "../document.js";

/**
 * Refuses a document that would be costly to validate or to answer. Fragments count each time they are spread, and
 * the walk stops at the first limit passed, so it is short even where fragments multiply or form a cycle.
 */
export function checkDocumentSize(document: DocumentNode, limits: Limits): void {
  const fragments = fragmentsOf(document);
  const spreadAtLeastOnce = new Set<FragmentDefinitionNode>();
  const beingSpread = new Set<FragmentDefinitionNode>();
  let selections = 0;
  let aliases = 0;
  let argumentTokens = 0;
  let comparedTokens = 0;

  const countTokens = (nodes: readonly ASTNode[] = []): void => {
    for (const node of nodes) argumentTokens += spanOf(node).tokens;
    if (argumentTokens <= limits.maxDocumentTokens) return;
    const finding = "With its fragments spread, the document has too many tokens";
    throw limitExceeded(limits, "maxDocumentTokens", finding, "Send data as variables.");
  };

  // Fields are compared once more for each inline fragment around them, and `passes` counts those.
  const walk = (selectionSet: SelectionSetNode, depth: number, group: FieldGroup, passes: number): void => {
    if (depth > limits.maxDocumentDepth) {
      throw limitExceeded(limits, "maxDocumentDepth", "The document's fields nest too deep", "Ask for less.");
    }
    for (const selection of selectionSet.selections) {
      if (++selections > limits.maxDocumentFields) {
        throw limitExceeded(limits, "maxDocumentFields", "The document has too many fields", "Split it.");
      }
      countTokens(selection.directives);
      if (selection.kind === Kind.FIELD) {
        countTokens(selection.arguments);
        const own = group.below(selection);
        comparedTokens += passes * own.add(selection);
        if (selection.alias !== undefined && ++aliases > limits.maxAliases) {
          const advice = "Use publishBatch, or split it.";
          throw limitExceeded(limits, "maxAliases", "The document has too many aliases", advice);
        }
        if (selection.selectionSet !== undefined) walk(selection.selectionSet, depth + 1, own, passes);
      } else if (selection.kind === Kind.INLINE_FRAGMENT) {
        walk(selection.selectionSet, depth, group, passes + 1);
      } else {
        spread(fragments[selection.name.value], depth, group, passes);
      }
    }
  };

  // Unknown fragments and cycles are left for validation, which names them.
  const spread = (
    fragment: FragmentDefinitionNode | undefined,
    depth: number,
    group: FieldGroup,
    passes: number,
  ): void => {
    if (fragment === undefined || beingSpread.has(fragment)) return;
    spreadAtLeastOnce.add(fragment);
    beingSpread.add(fragment);
    countTokens(fragment.directives);
    walk(fragment.selectionSet, depth, group, passes);
    beingSpread.delete(fragment);
  };

  for (const definition of document.definitions) {
    if (definition.kind === Kind.OPERATION_DEFINITION) walk(definition.selectionSet, 1, new FieldGroup(), 1);
  }
  for (const definition of document.definitions) {
    if (definition.kind === Kind.FRAGMENT_DEFINITION && !spreadAtLeastOnce.has(definition))
      spread(definition, 1, new FieldGroup(), 1);
  }
  if (comparedTokens > limits.maxDocumentTokens) throw repeatsTooMuch(limits);
}

export function repeatsTooMuch(limits: Limits): Error {
  const finding = "The document repeats too many fields to be checked";
  return limitExceeded(limits, "maxDocumentTokens", finding, "Select each once.");
}

/** The fields that have the same path in the result, and so are merged. */
class FieldGroup {
  readonly #below = new Map<string, FieldGroup>();
  #fields = 0;
  #argumentCost = 0;

  below({ alias, name }: FieldNode): FieldGroup {
    const key = (alias ?? name).value;
    const group = this.#below.get(key) ?? new FieldGroup();
    this.#below.set(key, group);
    return group;
  }

  /** Validation compares each pair of them, by printing their arguments. Gives what this one adds, in tokens. */
  add({ arguments: given = [] }: FieldNode): number {
    const own = given.map(spanOf).reduce((sum, { tokens, characters }) => sum + 8 + tokens + (characters >> 8), 0);
    const cost = this.#fields * (1 + own) + this.#argumentCost;
    this.#fields++;
    this.#argumentCost += own;
    return cost;
  }
}
