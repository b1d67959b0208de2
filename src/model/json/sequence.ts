import { BrokerError } from "../errors.js";
import { atOnce, type LongWork, PIECE_LENGTH } from "../long-work.js";
import type { Json } from "./json.js";
import { parseInPieces } from "./parse-pieces.js";

export interface NumberedValue {
  value: Json;
  /** Where it begins, counted from 1. */
  line: number;
}

interface NumberedText {
  text: string;
  line: number;
}

/**
 * Reads JSON values one after another, from text that comes in pieces. That covers one document however it is laid
 * out, NDJSON, the output of jq, and NDJSON whose line breaks `curl -d` has taken out. It only finds where each value
 * ends. `parseJson` validates it.
 */
export class JsonSequence {
  /** The value so far. */
  #text = "";
  #startLine = 0;
  #line = 1;
  #depth = 0;
  #inString = false;
  #isEscaped = false;
  #previous = "";
  /** The last character outside strings that is not white space. */
  #lastToken = "";

  /** A value longer than `maxLength` is refused before it has all been read. */
  constructor(private readonly maxLength: number) {}

  /** Gives the values that end in this piece, and throws on coming to one that is not JSON. */
  *read(piece: string, isLast = false): Generator<NumberedValue> {
    for (const found of this.#split(piece, isLast)) yield atOnce(parse(found, () => {}, Number.POSITIVE_INFINITY));
  }

  /** Reads the whole of a text that may be long. Both callbacks may throw to refuse it. */
  *readAll(
    whole: string,
    beforeParsing: (piece: string) => void,
    onValue: (value: NumberedValue) => void,
  ): LongWork<void> {
    for (let from = 0; from < whole.length; from += PIECE_LENGTH) {
      const to = from + PIECE_LENGTH;
      for (const found of this.#split(whole.slice(from, to), to >= whole.length))
        onValue(yield* parse(found, beforeParsing, PIECE_LENGTH));
      yield;
    }
  }

  *#split(piece: string, isLast: boolean): Generator<NumberedText> {
    let from = 0;
    for (let index = 0; index < piece.length; index++) {
      const character = piece[index] as string;
      const isBreak = character === "\n" || character === "\r";
      if (this.#startLine !== 0 && this.#endsBefore(character, isBreak)) yield this.#finish(piece.slice(from, index));
      if (this.#startLine === 0 && !isBreak && !SPACE.includes(character)) {
        this.#startLine = this.#line;
        from = index;
      }
      if (isBreak && !(character === "\n" && this.#previous === "\r")) this.#line++;
      this.#previous = character;
      if (this.#startLine !== 0 && this.#closes(character)) yield this.#finish(piece.slice(from, index + 1));
    }
    if (this.#startLine === 0) return;
    if (isLast) yield this.#finish(piece.slice(from));
    else this.#text += piece.slice(from);
    this.#checkLength(this.#text);
  }

  #checkLength(text: string): void {
    if (text.length <= this.maxLength) return;
    const message = `The value that begins on line ${this.#startLine} is over ${this.maxLength} characters long.`;
    throw new BrokerError("LIMIT_EXCEEDED", message, { details: { line: this.#startLine } });
  }

  /** Ends a malformed value at its line, so that the error names that line and not a later one. */
  #endsBefore(character: string, isBreak: boolean): boolean {
    if (isBreak) return this.#inString || this.#depth === 0;
    const beginsLine = this.#previous === "\n" || this.#previous === "\r";
    return beginsLine && (character === "{" || character === "[") && !"[,:".includes(this.#lastToken);
  }

  /** Takes in one character of the value. True if it closes the outermost array or object. */
  #closes(character: string): boolean {
    if (this.#inString) {
      this.#inString = this.#isEscaped || character !== '"';
      this.#isEscaped = !this.#isEscaped && character === "\\";
      return false;
    }
    if (character > " ") this.#lastToken = character;
    if (character === '"') this.#inString = true;
    else if (character === "{" || character === "[") this.#depth++;
    else if (character === "}" || character === "]") return --this.#depth <= 0;
    return false;
  }

  #finish(rest: string): NumberedText {
    const text = this.#text + rest;
    this.#checkLength(text);
    const line = this.#startLine;
    this.#text = "";
    this.#startLine = 0;
    this.#depth = 0;
    this.#inString = false;
    this.#isEscaped = false;
    return { text, line };
  }
}

/** With the byte order mark, which occurs in the middle of concatenated files. */
const SPACE = " \t\uFEFF";

function* parse(
  { text, line }: NumberedText,
  beforeParsing: (piece: string) => void,
  pieceLength: number,
): LongWork<NumberedValue> {
  try {
    return { value: yield* parseInPieces(text, beforeParsing, pieceLength), line };
  } catch (error) {
    throw error instanceof SyntaxError ? notJson(text, line, error.message) : error;
  }
}

function notJson(text: string, line: number, reason: string): BrokerError {
  const position = Number(/ at position (\d+)/.exec(reason)?.[1] ?? Number.POSITIVE_INFINITY);
  // In a document of many lines, the line of the mistake helps more than that of the beginning.
  const breaks = position < text.trimEnd().length ? (text.slice(0, position).match(/\r\n?|\n/g)?.length ?? 0) : 0;
  const cause = reason.replace(/( in JSON)? at position .*|, .* is not valid JSON$/s, "").replace(/\p{Cc}/gu, "?");
  const location = breaks === 0 ? "" : `, on line ${line + breaks}`;
  const message = `The value that begins on line ${line} is not valid JSON: ${cause}${location}.`;
  return new BrokerError("BAD_USER_INPUT", message, { details: { line } });
}
