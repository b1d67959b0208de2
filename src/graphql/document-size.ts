import { type DocumentNode, type FragmentDefinitionNode, Kind, type SelectionSetNode } from "graphql";
import { type Limits, limitExceeded } from "../model/limits.js";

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

  const walk = (selectionSet: SelectionSetNode, depth: number): void => {
    if (depth > limits.maxDocumentDepth) {
      throw limitExceeded(limits, "maxDocumentDepth", "The document's fields nest too deep", "Ask for less.");
    }
    for (const selection of selectionSet.selections) {
      if (++selections > limits.maxDocumentFields) {
        throw limitExceeded(limits, "maxDocumentFields", "The document has too many fields", "Split it.");
      }
      if (selection.kind === Kind.FIELD) {
        if (selection.alias !== undefined && ++aliases > limits.maxAliases) {
          throw limitExceeded(
            limits,
            "maxAliases",
            "The document has too many aliases",
            "Use publishBatch, or split it.",
          );
        }
        if (selection.selectionSet !== undefined) walk(selection.selectionSet, depth + 1);
      } else if (selection.kind === Kind.INLINE_FRAGMENT) {
        walk(selection.selectionSet, depth);
      } else {
        spread(fragments[selection.name.value], depth);
      }
    }
  };

  // Unknown fragments and cycles are left for validation, which names them.
  const spread = (fragment: FragmentDefinitionNode | undefined, depth: number): void => {
    if (fragment === undefined || beingSpread.has(fragment)) return;
    spreadAtLeastOnce.add(fragment);
    beingSpread.add(fragment);
    walk(fragment.selectionSet, depth);
    beingSpread.delete(fragment);
  };

  for (const definition of document.definitions) {
    if (definition.kind === Kind.OPERATION_DEFINITION) walk(definition.selectionSet, 1);
  }
  for (const definition of document.definitions) {
    if (definition.kind === Kind.FRAGMENT_DEFINITION && !spreadAtLeastOnce.has(definition)) spread(definition, 1);
  }
}

export function fragmentsOf(document: DocumentNode): Record<string, FragmentDefinitionNode> {
  const fragments: Record<string, FragmentDefinitionNode> = Object.create(null);
  for (const definition of document.definitions) {
    if (definition.kind === Kind.FRAGMENT_DEFINITION) fragments[definition.name.value] = definition;
  }
  return fragments;
}
