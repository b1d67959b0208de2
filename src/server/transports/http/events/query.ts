import type { IncomingMessage } from "node:http";
import { badInput, quote } from "../../../../model/errors.js";
import { TOKEN_PARAMETER } from "../../../access/credentials.js";

/** Scripts add "_" to get past caches. */
const ALWAYS_KNOWN = ["_", TOKEN_PARAMETER];

/** A request's query string. A parameter that is misspelt is an error, and is not ignored. */
export class Query {
  readonly #parameters: URLSearchParams;

  constructor({ url = "" }: IncomingMessage, known: readonly string[]) {
    this.#parameters = new URL(url, "http://localhost").searchParams;
    const unknown = [...this.#parameters.keys()].find((name) => !known.includes(name) && !ALWAYS_KNOWN.includes(name));
    if (unknown !== undefined)
      throw badInput(`${quote(unknown)} is not a parameter here. There are ${known.join(", ")}.`);
  }

  all(name: string): string[] {
    return this.#parameters.getAll(name);
  }

  one(name: string): string | undefined {
    const [value, ...others] = this.all(name);
    if (others.length > 0) throw badInput(`${name} is given more than once.`);
    return value;
  }

  /** A bare name means true. */
  flag(name: string): boolean | undefined {
    const value = this.one(name);
    if (value === undefined) return undefined;
    if (/^(|true|1|yes)$/i.test(value)) return true;
    if (/^(false|0|no)$/i.test(value)) return false;
    throw badInput(`${name} must be true or false, not ${quote(value)}.`);
  }
}
