import type { FieldNode, SelectionSetNode } from "graphql";
import { type Fragments, fieldsOf } from "../execute/fragments.js";

/** The fields of a message that can be large. */
const CONTENT_FIELDS: readonly string[] = ["payload", "payloadText", "headers", "key"];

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
