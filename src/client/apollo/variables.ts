// For rewriting an operation: adding variables that clash with none of the user's, and dropping those left unused.
import { type DocumentNode, print, type VariableDefinitionNode, visit } from "graphql";

/** A start for names, which occurs nowhere in the document. */
export function unusedPrefix(document: DocumentNode): string {
  const text = print(document);
  let prefix = "tailwater_";
  while (text.includes(prefix)) prefix += "_";
  return prefix;
}

/** Declares `added`. Drops the variables that only the original used, since the broker refuses one that is not used. */
export function redeclare(
  original: DocumentNode,
  rewritten: DocumentNode,
  added: readonly VariableDefinitionNode[],
): DocumentNode {
  const [before, after] = [countUses(original), countUses(rewritten)];
  return visit(rewritten, {
    OperationDefinition(operation) {
      const kept = (operation.variableDefinitions ?? []).filter(
        ({ variable: { name } }) => after.has(name.value) || !before.has(name.value),
      );
      return { ...operation, variableDefinitions: [...kept, ...added] };
    },
  });
}

export function countUses(document: DocumentNode): Map<string, number> {
  const counts = new Map<string, number>();
  visit(document, {
    VariableDefinition: () => false,
    Variable: ({ name }) => void counts.set(name.value, (counts.get(name.value) ?? 0) + 1),
  });
  return counts;
}
