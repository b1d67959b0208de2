import { BrokerError, badInput, quote } from "./errors.js";

type Decoder = InstanceType<typeof TextDecoder>;

/** The longest byte order mark, and the longest character in UTF-8. */
const LOOKAHEAD = 4;
const LINE_FEED = 0x0a;

/** Decodes text that comes in pieces. A byte order mark, or the zero bytes of UTF-16, overrule the stated charset. */
export class TextReader {
  #decoder: Decoder | undefined;
  /** The first bytes, until they are enough to tell the encoding by. */
  #held: Uint8Array = new Uint8Array();
  /** The last bytes decoded, in which a character may have begun. */
  #recent: Uint8Array = new Uint8Array();
  #line = 1;

  /** `subject` begins the error, as in "The file". */
  constructor(
    private readonly subject: string,
    private readonly charset = "utf-8",
  ) {}

  read(piece: Uint8Array, isLast = false): string {
    const bytes = this.#held.length === 0 ? piece : join(this.#held, piece);
    const mustWait = this.#decoder === undefined && !isLast && !showsEncoding(bytes);
    this.#held = mustWait ? Uint8Array.from(bytes) : new Uint8Array();
    if (mustWait) return "";
    this.#decoder ??= this.#decoderFor(bytes);
    let text: string;
    try {
      // In one go, some versions of Node decode Windows-1252 as Latin-1.
      text = this.#decoder.decode(bytes, { stream: true }) + (isLast ? this.#decoder.decode() : "");
    } catch {
      throw this.#notValid(this.#decoder.encoding, bytes);
    }
    if (!isLast) this.#line += countLineFeeds(bytes);
    this.#recent = join(this.#recent, bytes.subarray(-LOOKAHEAD)).subarray(-LOOKAHEAD);
    return text;
  }

  #decoderFor(bytes: Uint8Array): Decoder {
    const encoding = sniff(bytes) ?? this.charset;
    try {
      return new TextDecoder(encoding, { fatal: true });
    } catch {
      throw badInput(`${this.subject} is in the charset ${quote(encoding)}, which is not known. Save it as UTF-8.`);
    }
  }

  #notValid(encoding: string, bytes: Uint8Array): BrokerError {
    const finding = `${this.subject} is not valid ${encoding.toUpperCase()}`;
    if (encoding !== "utf-8") return badInput(`${finding}. Save it as UTF-8.`);
    const isContinuation = (byte: number): boolean => byte >> 6 === 0b10;
    const before = this.#recent.subarray(this.#recent.findIndex((byte) => !isContinuation(byte)));
    const valid = validUtf8Length(join(before, bytes)) - before.length;
    const line = this.#line + countLineFeeds(bytes.subarray(0, Math.max(0, valid)));
    return new BrokerError("BAD_USER_INPUT", `${finding} on line ${line}. Save it as UTF-8.`, { details: { line } });
  }
}

/** Two bytes of ASCII are enough, so that a short line which is typed is not held back. */
function showsEncoding(bytes: Uint8Array): boolean {
  return bytes.length >= LOOKAHEAD || (bytes.length >= 2 && bytes.every((byte) => byte > 0 && byte < 0x80));
}

function sniff([first = 1, second = 1, third = 1, fourth = 1]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  if (first === 0 && second === 0 && third === 0xfe && fourth === 0xff) return "utf-32";
  if (first === 0xff && second === 0xfe) return third === 0 && fourth === 0 ? "utf-32" : "utf-16le";
  if (first !== 0 && second === 0) return "utf-16le";
  return (first === 0xfe && second === 0xff) || (first === 0 && second !== 0) ? "utf-16be" : undefined;
}

/** A decoder does not say where it failed. What is not valid is what changes on the way to text and back. */
function validUtf8Length(bytes: Uint8Array): number {
  const again = new TextEncoder().encode(new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes));
  let length = 0;
  while (length < bytes.length && bytes[length] === again[length]) length++;
  return length;
}

function countLineFeeds(bytes: Uint8Array): number {
  let count = 0;
  for (let index = 0; index < bytes.length; index++) if (bytes[index] === LINE_FEED) count++;
  return count;
}

function join(first: Uint8Array, second: Uint8Array): Uint8Array {
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}
