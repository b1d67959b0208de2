import type { Database, Statement } from "better-sqlite3";

/** Prepares and caches each statement at its first use, so that SQL can be written where it is run. */
export class Statements {
  readonly #prepared = new Map<string, Statement>();
  #visit: ((row: never) => boolean) | undefined;

  constructor(private readonly db: Database) {
    // SQLite has the REGEXP operator, but leaves its meaning to the program.
    let last = { source: "", regex: /(?:)/ };
    db.function("regexp", { deterministic: true }, (source: string, text: string) => {
      if (source !== last.source) last = { source, regex: new RegExp(source) };
      return Number(last.regex.test(text));
    });
    db.function("visit", { varargs: true, directOnly: true }, (...row: unknown[]) =>
      Number(this.#visit?.(row as never)),
    );
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...parameters: unknown[]): number {
    return this.prepare(sql).run(...parameters).changes;
  }

  rows<Row>(sql: string, ...parameters: unknown[]): Row[] {
    return this.prepare(sql).all(...parameters) as Row[];
  }

  /** Rows as arrays, which are much cheaper to make than objects. */
  arrays<Row extends unknown[]>(sql: string, ...parameters: unknown[]): Row[] {
    return this.prepare(sql)
      .raw()
      .all(...parameters) as Row[];
  }

  /** Runs a query made by `scanning`, and gives `visit` each row until that returns true. */
  scan<Row extends unknown[]>(sql: string, parameters: unknown, visit: (row: Row) => boolean): void {
    this.#visit = visit;
    try {
      this.prepare(sql).get(parameters);
    } finally {
      this.#visit = undefined;
    }
  }

  /** The first column of each row. */
  values<Value>(sql: string, ...parameters: unknown[]): Value[] {
    return this.prepare(sql)
      .pluck()
      .all(...parameters) as Value[];
  }

  row<Row>(sql: string, ...parameters: unknown[]): Row | undefined {
    return this.prepare(sql).get(...parameters) as Row | undefined;
  }

  /** The first column of the first row, unless that is null. */
  value<Value>(sql: string, ...parameters: unknown[]): Value | undefined {
    const statement = this.prepare(sql).pluck();
    return (statement.get(...parameters) as Value | null) ?? undefined;
  }

  prepare(sql: string): Statement {
    let statement = this.#prepared.get(sql);
    if (statement === undefined) {
      // SQLite compiles a statement anew at each run if its LIMIT is a bare parameter.
      statement = this.db.prepare(sql.replace(/LIMIT (?=[?@])/g, "LIMIT +"));
      this.#prepared.set(sql, statement);
    }
    return statement;
  }
}

/**
 * For `Statements.scan`. A wide row reaches JavaScript as a function's arguments at under half the cost of an array.
 * `rest` is the query after its columns, and must have a LIMIT, or SQLite may drop its ORDER BY.
 */
export function scanning(columns: string, rest: string): string {
  return `SELECT 1 FROM (SELECT ${columns} ${rest}) WHERE visit(${columns}) LIMIT 1`;
}

/** A "?" for each of these columns. */
export function placeholders(columns: string): string {
  return columns.replace(/\w+/g, "?");
}
