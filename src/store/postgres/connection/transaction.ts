import pg from "pg";
import { ConnectionLost } from "./failures.js";
import { checkIfDirect, statementName } from "./prepared.js";

/** Statements within one transaction. They run in the order given, and none waits for the answer to the one before. */
export interface Sql {
  rows<Row>(text: string, ...values: unknown[]): Promise<Row[]>;
  /** Rows as arrays, which are cheaper to make than objects. */
  arrays<Row extends unknown[]>(text: string, ...values: unknown[]): Promise<Row[]>;
  /** The first column of each row. */
  column<Value>(text: string, ...values: unknown[]): Promise<Value[]>;
  /** The first column of the first row, unless that is null. */
  value<Value>(text: string, ...values: unknown[]): Promise<Value | undefined>;
  /** The number of rows changed. */
  count(text: string, ...values: unknown[]): Promise<number>;
  /** For a write whose answer is not needed. If it fails, so does the commit. */
  send(text: string, ...values: unknown[]): void;
}

export type Queries = Pick<Sql, "rows" | "arrays" | "column" | "value">;

/**
 * One transaction on one connection. Statements are pipelined, so a round trip is spent only where a command waits for
 * a read. All its settings are local to the transaction, so that PgBouncer can pool it.
 */
export class Transaction implements Sql {
  /** From here on, a broken connection leaves the outcome unknown. */
  hasSentCommit = false;
  readonly #answers: Promise<unknown>[] = [];
  #firstError: unknown;
  #isCorked = false;

  constructor(
    private readonly client: pg.Client,
    preamble: string,
  ) {
    this.send(preamble);
    checkIfDirect(client, () => this.value("SELECT pg_backend_pid()"));
  }

  async rows<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#query({ text, values })).rows;
  }

  async arrays<Row extends unknown[]>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#query({ text, values, rowMode: "array" })).rows;
  }

  async column<Value>(text: string, ...values: unknown[]): Promise<Value[]> {
    return (await this.arrays<[Value]>(text, ...values)).map(([value]) => value);
  }

  async value<Value>(text: string, ...values: unknown[]): Promise<Value | undefined> {
    return (await this.arrays<[Value | null]>(text, ...values))[0]?.[0] ?? undefined;
  }

  async count(text: string, ...values: unknown[]): Promise<number> {
    return (await this.#query({ text, values })).rowCount ?? 0;
  }

  send(text: string, ...values: unknown[]): void {
    this.#query({ text, values });
  }

  /** Postgres answers COMMIT without an error after a statement has failed, so every answer is checked. */
  async commit(): Promise<void> {
    if (this.#firstError !== undefined) throw this.#firstError;
    // If its wait for a synchronous standby is cancelled, Postgres only warns that the standby may lack the commit.
    const onNotice = (notice: { routine?: string }): void => {
      if (notice.routine === "SyncRepWaitForLSN") this.#firstError ??= new ConnectionLost(notice);
    };
    this.client.on("notice", onNotice);
    this.send("COMMIT");
    this.hasSentCommit = true;
    await Promise.all(this.#answers.splice(0));
    this.client.off("notice", onNotice);
    if (this.#firstError !== undefined) throw this.#firstError;
  }

  #query(config: pg.QueryConfig & { rowMode?: "array" }): Promise<pg.QueryResult> {
    // Some poolers take the connection back at the end of a transaction, and drop the answers to what is behind it.
    if (this.hasSentCommit) throw new Error("A statement was sent behind its transaction's COMMIT.");
    this.#corkUntilNextTick();
    config.name = statementName(this.client, config.text);
    const answer = this.client.query(config).catch((error: unknown) => {
      // The later errors only say that the transaction was aborted.
      this.#firstError ??= error instanceof pg.DatabaseError ? error : new ConnectionLost(error);
      throw this.#firstError;
    });
    this.#answers.push(answer.catch(() => undefined));
    return answer;
  }

  /** So that the statements of one step leave in one packet. */
  #corkUntilNextTick(): void {
    if (this.#isCorked) return;
    const { stream } = this.client.connection;
    this.#isCorked = true;
    stream.cork();
    process.nextTick(() => {
      this.#isCorked = false;
      stream.uncork();
    });
  }
}
