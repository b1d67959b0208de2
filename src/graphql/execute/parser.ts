import { type ASTNode, type DocumentNode, GraphQLError, type SourceLocation, type Token } from "graphql";
import { Parser } from "graphql/language/parser.js";
import { type Limits, limitExceeded } from "../../model/limits.js";
import { isLongerThan } from "../../model/text.js";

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
    return new PlacingParser(text, { maxTokens: limits.maxDocumentTokens }).parseDocument();
  } catch (error) {
    if (!(error instanceof GraphQLError && error.message.endsWith("tokens. Parsing aborted."))) throw error;
    throw limitExceeded(limits, "maxDocumentTokens", "The document has too many tokens", advice);
  }
}

export function spanOf(node: ASTNode): NodeSpan {
  return (node as ASTNode & { place: NodeSpan }).place;
}

class PlacingParser extends Parser {
  readonly #ordinals = new Map<Token, number>();

  override advanceLexer(): void {
    super.advanceLexer();
    this.#ordinals.set(this._lexer.token, this.#ordinals.size + 1);
  }

  override node<Node extends object>(first: Token, node: Node): Node {
    const last = this._lexer.lastToken;
    const tokens = (this.#ordinals.get(last) ?? 0) - (this.#ordinals.get(first) ?? 0) + 1;
    const place: NodeSpan = { line: first.line, column: first.column, tokens, characters: last.end - first.start };
    return Object.assign(node, { place });
  }
}

function hasMoreLines(text: string, maxLines: number): boolean {
  if (text.length < maxLines) return false;
  const lineBreak = /\r\n?|\n/g;
  let lines = 1;
  while (lines <= maxLines && lineBreak.test(text)) lines++;
  return lines > maxLines;
}
