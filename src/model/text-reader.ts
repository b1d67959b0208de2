import { badInput, quote } from "./errors.js";

/** Decodes text that comes in pieces. A byte order mark, or the zero bytes of UTF-16, overrule the stated charset. */
export class TextReader {
  #decoder: InstanceType<typeof TextDecoder> | undefined;
  /** The first byte, if it came alone. */
  #held = new Uint8Array();

  /** `subject` begins the error, as in "The file". */
  constructor(
    private readonly subject: string,
    private readonly charset = "utf-8",
  ) {}

  read(piece: Uint8Array, isLast = false): string {
    const bytes = this.#held.length === 0 ? piece : Uint8Array.from([...this.#held, ...piece]);
    const mustWait = this.#decoder === undefined && bytes.length < 2 && !isLast;
    this.#held = mustWait ? Uint8Array.from(bytes) : new Uint8Array();
    if (mustWait) return "";
    this.#decoder ??= this.#decoderFor(bytes);
    try {
      return this.#decoder.decode(bytes, { stream: !isLast });
    } catch {
      throw badInput(`${this.subject} is not valid ${this.#decoder.encoding.toUpperCase()}. Save it as UTF-8.`);
    }
  }

  #decoderFor([first = 1, second = 1]: Uint8Array): InstanceType<typeof TextDecoder> {
    const isLittleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
    const isBigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
    const encoding = isLittleEndian ? "utf-16le" : isBigEndian ? "utf-16be" : this.charset;
    try {
      return new TextDecoder(encoding, { fatal: true });
    } catch {
      throw badInput(`${this.subject} is in the charset ${quote(encoding)}, which is not known. Save it as UTF-8.`);
    }
  }
}
