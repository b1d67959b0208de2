import { type FieldNode, type FragmentDefinitionNode, Kind, type SelectionSetNode } from "graphql";

/** The fields of a message that can be large. */
const CONTENT_FIELDS: readonly string[] = ["payload", "payloadText", "headers", "key"];

type Fragments = Record<string, FragmentDefinitionNode>;

/**
 * How many pages' worth an operation's result could hold, through aliases or several root fields. Its pages are that
 * much smaller. Takes a valid document within the limits, so that fragments neither cycle nor multiply.
 */
export function pageCopies(selectionSet: SelectionSetNode, fragments: Fragments): number {
  const fieldsOf = (set: SelectionSetNode | undefined): FieldNode[] =>
    (set?.selections ?? []).flatMap((selection) => {
      if (selection.kind === Kind.FIELD) return [selection];
      return fieldsOf(
        selection.kind === Kind.INLINE_FRAGMENT
          ? selection.selectionSet
          : fragments[selection.name.value]?.selectionSet,
      );
    });
  const contentIn = (field: FieldNode): number =>
    fieldsOf(field.selectionSet).reduce(
      (sum, child) => sum + contentIn(child),
      Number(CONTENT_FIELDS.includes(field.name.value)),
    );
  const copies = fieldsOf(selectionSet)
    .filter((root) => root.selectionSet !== undefined)
    .map((root) => Math.max(1, Math.ceil(contentIn(root) / CONTENT_FIELDS.length)));
  return Math.max(
    1,
    copies.reduce((sum, each) => sum + each, 0),
  );
}
