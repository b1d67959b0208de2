import type { Database, Statement } from "better-sqlite3";

/** Prepares each statement at its first use, so that SQL can stand where it is run. */
export class Statements {
  readonly #prepared = new Map<string, Statement>();

  constructor(private readonly db: Database) {
    // SQLite has the REGEXP operator, but leaves its meaning to the program.
    let last = { source: "", regex: /(?:)/ };
    db.function("regexp", { deterministic: true }, (source: string, text: string) => {
      if (source !== last.source) last = { source, regex: new RegExp(source) };
      return Number(last.regex.test(text));
    });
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
    return (
      (this.prepare(sql)
        .pluck()
        .get(...parameters) as Value | null) ?? undefined
    );
  }

  prepare(sql: string): Statement {
    let statement = this.#prepared.get(sql);
    if (statement === undefined) {
      statement = this.db.prepare(sql);
      this.#prepared.set(sql, statement);
    }
    return statement;
  }
}

/** A "?" for each of these columns. */
export function placeholders(columns: string): string {
  return columns.replace(/\w+/g, "?");
}
