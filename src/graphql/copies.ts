import { type FieldNode, type FragmentDefinitionNode, Kind, type SelectionSetNode } from "graphql";

/** The fields of a message that can be large. */
const CONTENT_FIELDS: readonly string[] = ["payload", "payloadText", "headers", "key"];

export type Fragments = Record<string, FragmentDefinitionNode>;

/**
 * How many pages' worth an operation's result could hold, through aliases or several root fields. Its pages are that
 * much smaller. Takes a valid document within the limits, so that fragments neither cycle nor multiply.
 */
export function pageCopies(selectionSet: SelectionSetNode, fragments: Fragments): number {
  const contentIn = (field: FieldNode): number =>
    fieldsOf(field.selectionSet, fragments).reduce(
      (sum, child) => sum + contentIn(child),
      Number(CONTENT_FIELDS.includes(field.name.value)),
    );
  const copies = fieldsOf(selectionSet, fragments)
    .filter((root) => root.selectionSet !== undefined)
    .map((root) => Math.max(1, Math.ceil(contentIn(root) / CONTENT_FIELDS.length)));
  return Math.max(
    1,
    copies.reduce((sum, each) => sum + each, 0),
  );
}

/** With its fragments spread, and whatever its directives say. */
export function fieldsOf(set: SelectionSetNode | undefined, fragments: Fragments): FieldNode[] {
  return (set?.selections ?? []).flatMap((selection) => {
    if (selection.kind === Kind.FIELD) return [selection];
    const fragment = selection.kind === Kind.INLINE_FRAGMENT ? selection : fragments[selection.name.value];
    return fieldsOf(fragment?.selectionSet, fragments);
  });
}
