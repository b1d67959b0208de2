import type { BrokerError } from "../../model/errors.js";
import { RawJson, stringifyJson } from "../../model/json/json.js";
import { type Limits, limitExceeded } from "../../model/limits.js";

/** Ids, receipts and times are shorter, so they are never left out. */
export const LONG_VALUE_LENGTH = 256;

/** An error that goes beside a result's data, as the client gets it. */
export interface FieldError {
  message: string;
  path: (string | number)[];
  extensions: Record<string, unknown>;
}

/** Keeps one result within `--max-result-bytes` while it is written, so that a larger one is never built. */
export class ResultSizeLimiter {
  /** Those that rendering has met, and that no result has taken yet. */
  readonly errors: FieldError[] = [];
  errorCount = 0;
  #characters = 0;
  #hasOmitted = false;

  constructor(
    private readonly limits: Limits,
    /** A write that has happened must be answered, so past the limit its long values are left out. */
    private readonly whenFull: "fail" | "omit",
  ) {}

  /** The error that must go with the result, if any of it was left out. */
  get omission(): BrokerError | undefined {
    if (!this.#hasOmitted) return undefined;
    const finding = "The mutation was carried out, but its result has too many bytes";
    const advice = "From there on its long values are null and its dead letters are left out. Do not send it again.";
    return limitExceeded(this.limits, "maxResultBytes", finding, advice, { carriedOut: true });
  }

  /** The characters that may still be written. */
  get room(): number {
    return this.limits.maxResultBytes - this.#characters;
  }

  /** For text that its writer has kept within `room`. */
  count(characters: number): void {
    this.#characters += characters;
  }

  addError(error: FieldError): void {
    this.#characters += JSON.stringify(error).length;
    this.errors.push(error);
    this.errorCount++;
  }

  /** Records that part of the result is missing, or throws if that is not allowed. */
  noteOmission(reason?: Error): void {
    if (this.whenFull === "fail") throw reason ?? resultTooLarge(this.limits);
    this.#hasOmitted = true;
  }

  /** The JSON text of a serialised scalar. */
  leaf(value: unknown): string {
    if (this.#characters > this.limits.maxResultBytes) {
      if (this.whenFull === "fail" || lengthOf(value) > LONG_VALUE_LENGTH) {
        this.noteOmission();
        return "null";
      }
    }
    const text = stringifyJson(value);
    this.#characters += text.length;
    return text;
  }

  /** For a value that is known to be short, and is JSON text already. */
  short(text: string): string {
    if (this.#characters > this.limits.maxResultBytes && this.whenFull === "fail") this.noteOmission();
    this.#characters += text.length;
    return text;
  }

  /** The JSON text of what graphql-js gives as data. A function in it gives text that it has counted itself. */
  tree(value: unknown): string {
    if (typeof value === "function") return value();
    if (typeof value !== "object" || value === null || value instanceof RawJson) return this.leaf(value);
    const isList = Array.isArray(value);
    let text = "";
    for (const [key, member] of Object.entries(value)) {
      text += `${text === "" ? "" : ","}${isList ? "" : `"${key}":`}${this.tree(member)}`;
    }
    return isList ? `[${text}]` : `{${text}}`;
  }

  /** Checks the whole result in bytes. The other methods count only values, and in characters. */
  finish(text: string): string {
    const { maxResultBytes } = this.limits;
    if (this.whenFull === "omit" || text.length * 3 <= maxResultBytes) return text;
    if (text.length > maxResultBytes || Buffer.byteLength(text) > maxResultBytes) throw resultTooLarge(this.limits);
    return text;
  }
}

export function resultTooLarge(limits: Limits): BrokerError {
  const advice = "Ask for fewer items, or for fewer copies of each.";
  return limitExceeded(limits, "maxResultBytes", "The result has too many bytes", advice);
}

export function lengthOf(value: unknown): number {
  return typeof value === "string" ? value.length : value instanceof RawJson ? value.text.length : 0;
}
