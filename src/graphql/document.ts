import {
  type ASTNode,
  type DocumentNode,
  type FieldNode,
  type FragmentDefinitionNode,
  GraphQLError,
  Kind,
  type SelectionSetNode,
  type SourceLocation,
  type Token,
} from "graphql";
import { type Limits, limitExceeded } from "../model/limits.js";
import { isLongerThan } from "../model/text.js";
import { Parser } from "./internals.js";

export type Variables = Readonly<Record<string, unknown>>;
export type Fragments = Record<string, FragmentDefinitionNode>;

/** Where a node begins in its document, and its size there. */
export interface NodeSpan extends SourceLocation {
  readonly tokens: number;
  readonly characters: number;
}

/**
 * Parses a document that is within the limits on bytes and tokens. Its nodes have a `spanOf` and no `loc`: with one,
 * the tree keeps every token alive, and graphql-js reads the text anew for each node that an error mentions.
 */
export function parseDocument(text: string, limits: Limits): DocumentNode {
  const advice = "Send data as variables.";
  if (isLongerThan(text, limits.maxDocumentBytes)) {
    throw limitExceeded(limits, "maxDocumentBytes", "The document has too many bytes", advice);
  }
  // Comments and the lines of a block string cost as much as tokens, and are not counted among them.
  if (hasMoreLines(text, limits.maxDocumentTokens)) {
    throw limitExceeded(limits, "maxDocumentTokens", "The document has too many lines", advice);
  }
  try {
    return new SpanParser(text, { maxTokens: limits.maxDocumentTokens }).parseDocument();
  } catch (error) {
    if (!(error instanceof GraphQLError && error.message.endsWith("tokens. Parsing aborted."))) throw error;
    throw limitExceeded(limits, "maxDocumentTokens", "The document has too many tokens", advice);
  }
}

export function spanOf(node: ASTNode): NodeSpan {
  return (node as ASTNode & { span: NodeSpan }).span;
}

export function fragmentsOf(document: DocumentNode): Fragments {
  const fragments: Fragments = Object.create(null);
  for (const definition of document.definitions) {
    if (definition.kind === Kind.FRAGMENT_DEFINITION) fragments[definition.name.value] = definition;
  }
  return fragments;
}

/** The fields of a selection set with its fragments spread, including those that a directive may skip. */
export function fieldsOf(set: SelectionSetNode | undefined, fragments: Fragments): FieldNode[] {
  return (set?.selections ?? []).flatMap((selection) => {
    if (selection.kind === Kind.FIELD) return [selection];
    const fragment = selection.kind === Kind.INLINE_FRAGMENT ? selection : fragments[selection.name.value];
    return fieldsOf(fragment?.selectionSet, fragments);
  });
}

class SpanParser extends Parser {
  readonly #ordinals = new Map<Token, number>();

  override advanceLexer(): void {
    super.advanceLexer();
    this.#ordinals.set(this._lexer.token, this.#ordinals.size + 1);
  }

  override node<Node extends object>(first: Token, node: Node): Node {
    const last = this._lexer.lastToken;
    const tokens = (this.#ordinals.get(last) ?? 0) - (this.#ordinals.get(first) ?? 0) + 1;
    const span: NodeSpan = { line: first.line, column: first.column, tokens, characters: last.end - first.start };
    return Object.assign(node, { span });
  }
}

function hasMoreLines(text: string, maxLines: number): boolean {
  if (text.length < maxLines) return false;
  const lineBreak = /\r\n?|\n/g;
  let lines = 1;
  while (lines <= maxLines && lineBreak.test(text)) lines++;
  return lines > maxLines;
}
