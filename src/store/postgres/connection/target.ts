import { badInput, messageOf, quote } from "../../../model/errors.js";
import { unicodeEscape } from "../../../model/text.js";

export function isPostgresUrl(text: string): boolean {
  return /^postgres(ql)?:/i.test(text);
}

/** Whether text that was given as a file's path is rather a database's address, which may hold a password. */
export function looksLikeAddress(text: string): boolean {
  return isPostgresUrl(text) || /^[a-z][a-z0-9+:]+:\/\/|\/\/[^/]*:.*@|\b(host|dbname|password) ?=/i.test(text);
}

/** A Postgres URL. Nothing that it gives for people to read holds the password. */
export class Address {
  description: string;
  readonly #secrets: string[];

  constructor(readonly url: string) {
    // libpq allows a user with no host, for a socket that is named in the query.
    const parsable = url.replace(/@\//, "@localhost/");
    const parts = /^\w+:\/\//.test(url) && URL.canParse(parsable) ? new URL(parsable) : undefined;
    // With a bare "/", "?" or "#" in it, the password would be read as some other part, and then shown.
    if (
      parts === undefined ||
      /@/.test(parts.pathname + parts.hash) ||
      (parts.pathname === "" && /@/.test(parts.search)) ||
      /[?&][^=&]*@/.test(parts.search)
    ) {
      throw badInput(
        "The Postgres URL cannot be read. Write it as postgres://user:password@host:5432/database, " +
          'and percent-encode any "/", "?", "#" or "@" in the password.',
      );
    }
    const given = [parts.password, parts.searchParams.get("password"), parts.searchParams.get("sslpassword")];
    this.#secrets = given.flatMap((secret) => (secret ? [secret, decoded(secret)] : []));
    const host = parts.searchParams.get("host") ?? parts.host;
    this.description = quote(`postgres://${host}${parts.pathname}`);
  }

  /** The cause of a failure, in one line. */
  explain(error: unknown): string {
    // A name with several addresses fails with one error for each, and no message of its own.
    const text = messageOf(error instanceof AggregateError ? error.errors[0] : error).replace(/\s+/g, " ");
    return this.#secrets.reduce((shown, secret) => shown.replace(wholeWord(secret), "***"), text);
  }
}

/** Which database and schema to use. */
export class Target extends Address {
  constructor(
    url: string,
    readonly schema: string,
  ) {
    if (!/^[a-z_][\w-]{0,62}$/i.test(schema) || /^pg_/i.test(schema)) {
      throw badInput(`--db-schema ${quote(schema)} is not a name. Use up to 63 letters, digits, "_" and "-".`);
    }
    super(url);
    this.description = `the schema ${quote(schema)} of ${this.description}`;
  }
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Masks only whole words. Masking a short password inside other words would reveal it. */
function wholeWord(text: string): RegExp {
  return new RegExp(`(?<!\\w)${text.replace(/[^\w]/g, unicodeEscape)}(?!\\w)`, "g");
}
