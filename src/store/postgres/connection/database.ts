import { createHash } from "node:crypto";
import pg from "pg";
import type { BrokerError } from "../../../model/errors.js";
import { Connector } from "../libpq/connector.js";
import { Pool } from "../libpq/pool.js";
import { FORMAT_VERSION } from "../migrations.js";
import { ConnectionLost, failureKindOf, formatChanged, outcomeUnknown } from "./failures.js";
import { statementName } from "./prepared.js";
import type { Target } from "./target.js";
import { type Sql, Transaction } from "./transaction.js";

export interface DatabaseOptions {
  /** For reads and for consumers' commands. */
  dbConnections: number;
  /** How long a transaction may stall before it is ended for the others' sake. */
  dbTimeout: number;
}

/** The log's writes and the health probe each have a connection of their own, so that no load can starve them. */
export type PoolName = "log" | "control" | "shared";

const APPLICATION_NAME = "tailwater";
/** Multiples of `dbTimeout`. A lock is awaited for longer than its holder may stall, and an answer for longer still. */
const TIMEOUT_FACTOR = { lock: 1.5, answer: 3 };
const MAX_ATTEMPTS = 3;

/** Connections to one schema, and transactions on them that end in bounded time. */
export class Database {
  /** A short identifier for the schema, used as the NOTIFY channel. */
  readonly tag: string;
  readonly connector: Connector;
  /** The statement that makes a transaction give up on a lock in time. */
  readonly limitLockWaits: string;
  /** Told of each transaction that finds the schema in another format. */
  onFormatChanged: ((error: BrokerError) => void) | undefined;
  /** The `application_name` of writes. Not the bare tag, which the schema's triggers take for an old node. */
  readonly #writerName: string;
  readonly #pools: Record<PoolName, Pool>;
  readonly #preambles: Record<"read" | "write" | "long" | "migration", string>;

  constructor(
    readonly target: Target,
    private readonly options: DatabaseOptions,
  ) {
    const { dbConnections, dbTimeout } = options;
    this.tag = `${APPLICATION_NAME}_${createHash("sha256").update(target.schema).digest("hex").slice(0, 16)}`;
    this.#writerName = `${this.tag}_write`;
    this.limitLockWaits = `SET LOCAL lock_timeout = ${Math.ceil(dbTimeout * TIMEOUT_FACTOR.lock)}`;
    this.connector = new Connector(target.parameters, { timeoutMs: dbTimeout, applicationName: APPLICATION_NAME });
    this.#pools = {
      log: this.#newPool(1, dbTimeout),
      control: this.#newPool(1, dbTimeout),
      // Here the time also counts the wait for a free connection.
      shared: this.#newPool(dbConnections, dbTimeout * TIMEOUT_FACTOR.answer),
    };
    const begin = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL search_path = ${pg.escapeIdentifier(target.schema)}`;
    // Every query is written for one index. Tables here grow and empty faster than their statistics follow, and a plan
    // made from stale ones reads a whole topic for each page.
    const byIndex = ["enable_seqscan", "enable_bitmapscan", "enable_sort", "jit"].map(
      (name) => `SET LOCAL ${name} = off`,
    );
    // A stricter setting, which waits for standbys, is left as it is.
    const durable =
      "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'";
    // Lets `#endStalledTransactions` pick out this schema's writes, and not a copy or another schema's.
    const named = `SET LOCAL application_name = ${this.#writerName}`;
    const limitStalls = `SET LOCAL idle_in_transaction_session_timeout = ${dbTimeout}`;
    // It fails the transaction in the server, so nothing waits for its answer. Its lock on `tailwater_format` lasts to
    // the commit, and keeps an upgrade out until then.
    const checkFormat = `SELECT check_format(${FORMAT_VERSION})`;
    const unbounded = ["statement", "lock", "idle_in_transaction_session"].map(
      (name) => `SET LOCAL ${name}_timeout = 0`,
    );
    this.#preambles = {
      read: [begin, ...byIndex, this.limitLockWaits, checkFormat].join(";"),
      write: [begin, ...byIndex, named, limitStalls, this.limitLockWaits, durable, checkFormat].join(";"),
      long: [begin, ...unbounded, durable, checkFormat].join(";"),
      // Every broker takes the migration's lock as it starts, so one that goes silent must not keep it.
      migration: [begin, ...unbounded, limitStalls, durable].join(";"),
    };
  }

  /** One round trip. `query` must send all its statements before it awaits any. */
  read<Result>(pool: PoolName, query: (sql: Sql) => Promise<Result>): Promise<Result> {
    const timeoutMs = this.options.dbTimeout * (pool === "control" ? 1 : TIMEOUT_FACTOR.answer);
    return this.#retrying(() =>
      this.#transact(pool, this.#preambles.read, timeoutMs, async (transaction) => {
        const [result] = await Promise.all([query(transaction), transaction.commit()]);
        return result;
      }),
    );
  }

  /** One statement that needs no transaction around it, nor any of our tables. Gives its number of rows. */
  async runAlone(pool: PoolName, text: string, ...values: unknown[]): Promise<number> {
    const { rows } = await this.#retrying(() =>
      this.#withClient(pool, this.options.dbTimeout, (client) =>
        client.query({ name: statementName(client, text), text, values }).catch((error: unknown) => {
          throw error instanceof pg.DatabaseError ? error : new ConnectionLost(error);
        }),
      ),
    );
    return rows.length;
  }

  /** Retries `work` if it certainly did not commit and a retry may help. Never retries when the outcome is unknown. */
  write<Result>(pool: PoolName, work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const timeoutMs = this.options.dbTimeout * TIMEOUT_FACTOR.answer;
    return this.#retrying(() => this.#transact(pool, this.#preambles.write, timeoutMs, committing(work)));
  }

  /** For a copy, which may take any length of time. */
  writeWithoutTimeout<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.#transact("shared", this.#preambles.long, undefined, committing(work));
  }

  /** The one kind of transaction that takes the schema in any format. It may take any length of time. */
  migrate(work: (sql: Sql) => Promise<void>): Promise<void> {
    return this.#retrying(() => this.#transact("shared", this.#preambles.migration, undefined, committing(work)));
  }

  /** Fails whatever is under way. After an outage even idle connections may be dead without knowing it. */
  disconnectAll(): void {
    for (const pool of Object.values(this.#pools)) pool.disconnectAll();
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#pools).map((pool) => pool.close()));
  }

  async #retrying<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (let attempts = 1; ; attempts++) {
      const startedAt = performance.now();
      try {
        return await attempt();
      } catch (error) {
        const kind = failureKindOf(error);
        if (kind === "format") this.onFormatChanged?.(formatChanged(error));
        const failedAtOnce = performance.now() - startedAt < this.options.dbTimeout / 2;
        const mayHelp =
          kind === "deadlock" ||
          (kind === "connection" && failedAtOnce) ||
          (kind === "lock timeout" && (await this.#endStalledTransactions()));
        if (!mayHelp || attempts === MAX_ATTEMPTS) throw error;
      }
    }
  }

  /** Postgres times out a transaction that stalls between statements, but not one that stalls halfway through one. */
  async #endStalledTransactions(): Promise<boolean> {
    const ended = await this.runAlone(
      "control",
      `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE datname = current_database() AND usename = current_user AND application_name = $1
           AND wait_event IN ('ClientRead', 'ClientWrite') AND xact_start IS NOT NULL
           AND state_change < now() - $2 * interval '1 ms'`,
      this.#writerName,
      this.options.dbTimeout,
    );
    return ended > 0;
  }

  #transact<Result>(
    pool: PoolName,
    preamble: string,
    timeoutMs: number | undefined,
    work: (transaction: Transaction) => Promise<Result>,
  ): Promise<Result> {
    return this.#withClient(pool, timeoutMs, (client) => work(new Transaction(client, preamble)));
  }

  async #withClient<Result>(
    pool: PoolName,
    timeoutMs: number | undefined,
    work: (client: pg.Client) => Promise<Result>,
  ): Promise<Result> {
    const { client, release } = await this.#pools[pool].lease().catch((error: unknown) => {
      throw new ConnectionLost(error);
    });
    const { stream } = client.connection;
    const deadline =
      timeoutMs && setTimeout(() => stream.destroy(new Error(`no answer in ${timeoutMs} ms`)), timeoutMs);
    try {
      const result = await work(client);
      release();
      return result;
    } catch (error) {
      // Dropping the connection rolls back, and needs no answer from a server that may not give one.
      stream.destroy();
      release(true);
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  #newPool(max: number, waitMs: number): Pool {
    // Ids, times and counts all stay below 2^53.
    const getTypeParser = (oid: number): unknown =>
      oid === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(oid);
    return new Pool(this.connector, { max, waitMs, client: { pipeline: true, types: { getTypeParser } } });
  }
}

function committing<Result>(work: (sql: Sql) => Promise<Result>): (transaction: Transaction) => Promise<Result> {
  return async (transaction) => {
    try {
      const result = await work(transaction);
      await transaction.commit();
      return result;
    } catch (error) {
      throw transaction.hasSentCommit && failureKindOf(error) === "connection" ? outcomeUnknown() : error;
    }
  };
}
