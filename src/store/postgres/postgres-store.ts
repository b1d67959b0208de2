import { type BrokerError, quote, stopping } from "../../model/errors.js";
import { type Lock, type Outcome, refusal } from "../../rules/command.js";
import type { CommandName, InputOf, OutputOf } from "../../rules/commands.js";
import { type NamedCall, Sequences } from "../group.js";
import type { Hint, Peers, Reads, Store, StoreOptions } from "../store.js";
import { Hints } from "./cluster/hints.js";
import { peerReads } from "./cluster/peers.js";
import { presenceStore } from "./cluster/presence.js";
import { Seal } from "./cluster/seal.js";
import { commitGroup } from "./commit.js";
import { connect } from "./connection/connect.js";
import type { Database } from "./connection/database.js";
import { toBrokerError, unavailable } from "./connection/failures.js";
import { Health } from "./connection/health.js";
import type { Queries, Sql } from "./connection/transaction.js";
import { LockQueues } from "./lock-queues.js";
import { consumerReads } from "./rows/consumer-reads.js";
import { logReads } from "./rows/log-reads.js";
import { retentionReads } from "./rows/retention-reads.js";
import { revocationReads } from "./rows/revocation-rows.js";
import { scheduleReads } from "./rows/schedule-rows.js";
import { sizeReads } from "./rows/size-reads.js";
import { typeReads } from "./rows/type-rows.js";
import { Vacuum } from "./vacuum.js";

/** Commands run in this process, under the locks that they name, beside those of other brokers. */
export class PostgresStore implements Store {
  readonly kind = "postgres";
  readonly reads: Reads;
  onJobEvents: Store["onJobEvents"];
  readClock: Store["readClock"];
  readonly peers: Peers;
  readonly formatChanged: Promise<BrokerError>;
  readonly #lockQueues: LockQueues;
  readonly #hints: Hints;
  readonly #health: Health;
  readonly #vacuum: Vacuum | undefined;
  readonly #sequences = new Sequences();
  #onHint: ((hint: Hint) => void) | undefined;
  #formatError: BrokerError | undefined;
  #closed: Promise<void> | undefined;

  private constructor(
    private readonly database: Database,
    seal: Seal,
    { pollInterval, dbTimeout, maxLogBytes }: StoreOptions,
    report: (notice: unknown) => void,
  ) {
    const queries: Queries = {
      rows: (text, ...values) => this.#read((sql) => sql.rows(text, ...values)),
      arrays: (text, ...values) => this.#read((sql) => sql.arrays(text, ...values)),
      column: (text, ...values) => this.#read((sql) => sql.column(text, ...values)),
      value: (text, ...values) => this.#read((sql) => sql.value(text, ...values)),
    };
    this.reads = {
      ...logReads(queries),
      ...retentionReads(queries),
      ...consumerReads(queries),
      ...revocationReads(queries),
      ...scheduleReads(queries),
      ...typeReads(queries),
      ...sizeReads(queries),
    };
    this.peers = {
      ...peerReads(queries, (query) => this.#read(query)),
      presence: presenceStore(
        queries,
        (work) => this.#ifAvailable(() => database.write("shared", work)),
        (hint) => this.#hints.send(hint),
      ),
      onHint: (listener) => {
        this.#onHint = listener;
      },
    };
    this.#hints = new Hints(database, seal, dbTimeout, (hint) => this.#onHint?.(hint));
    this.#lockQueues = new LockQueues((lock, calls) => this.#commit(lock, calls));
    this.#vacuum = maxLogBytes > 0 ? new Vacuum(database, maxLogBytes, report) : undefined;
    this.#health = new Health(database, pollInterval, {
      report,
      onAnswer: () => {
        this.#hints.listener.listen();
        this.#vacuum?.runIfDue();
        this.#onHint?.({ kind: "poll" });
      },
      onOutage: () => {
        this.#hints.listener.drop();
        database.disconnectAll();
      },
    });
    this.formatChanged = new Promise((resolve) => {
      database.onFormatChanged = (error) => {
        this.#formatError = error;
        this.#health.stop();
        this.#hints.listener.close();
        this.#vacuum?.close();
        resolve(error);
      };
    });
  }

  static async open(options: StoreOptions, report: (notice: unknown) => void): Promise<PostgresStore> {
    const database = await connect(options.db, options.dbSchema, options);
    // Prisma's migrations own the schema that its URL names, and would drop a log that they found there.
    const named = database.target.parameters.get("schema");
    if (named && named !== "public" && named !== options.dbSchema) {
      report(
        `The log is in the schema ${quote(options.dbSchema)}, which --db-schema chooses. ` +
          `The URL's schema, ${quote(named)}, is left to the application.`,
      );
    }
    const secret = await database
      .read("control", (sql) => sql.value<string>("SELECT hint_secret FROM log WHERE only_row = 1"))
      .catch(async (error: unknown) => {
        await database.close();
        throw toBrokerError(error);
      });
    const store = new PostgresStore(database, new Seal(secret as string), options, report);
    await store.#hints.listener.listen();
    return store;
  }

  get location(): string {
    return this.database.target.description;
  }

  get isAvailable(): boolean {
    return this.#closed === undefined && this.#formatError === undefined && this.#health.isUp;
  }

  recovery(): Promise<void> {
    return this.#health.nextAnswer();
  }

  run<Name extends CommandName>(
    name: Name,
    input: InputOf<Name>,
    now: number,
    sequence?: string,
  ): Promise<OutputOf<Name>> {
    if (!this.isAvailable) {
      this.#sequences.break(sequence);
      return Promise.reject(this.#refusal());
    }
    return new Promise((resolve, reject) =>
      this.#lockQueues.add({ name, input, now, sequence }, { resolve, reject, onJobEvents: this.onJobEvents }),
    );
  }

  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  #commit(lock: Lock, calls: readonly NamedCall[]): Promise<Outcome<unknown>[]> {
    return this.#sequences.guard(calls, async (allowed) =>
      this.#health.isUp
        ? commitGroup(this.database, lock, allowed, this.#hints, this.readClock, (call) => this.#commit(lock, [call]))
        : allowed.map(() => refusal(unavailable())),
    );
  }

  async #close(): Promise<void> {
    await this.#lockQueues.idle();
    this.#health.stop();
    this.#vacuum?.close();
    await this.#hints.close();
    await this.database.close();
  }

  #read<Result>(query: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.#ifAvailable(() => this.database.read("shared", query));
  }

  async #ifAvailable<Result>(transaction: () => Promise<Result>): Promise<Result> {
    if (!this.isAvailable) throw this.#refusal();
    try {
      return await transaction();
    } catch (error) {
      throw toBrokerError(error);
    }
  }

  #refusal(): Error {
    return this.#formatError ?? (this.#closed === undefined ? unavailable() : stopping());
  }
}
