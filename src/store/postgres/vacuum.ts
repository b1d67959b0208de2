import { addAbortListener } from "node:events";
import pg from "pg";
import type { Database } from "./connection/database.js";
import { failureKindOf } from "./connection/failures.js";

const MIN_SPACING_MS = 1000;
/** As by a `statement_timeout`, which cannot be lifted for one VACUUM behind a pooler. */
const QUERY_CANCELED = "57014";
/** So that a node vacuums for at most a quarter of the time, even while a long transaction keeps it from freeing anything. */
const PAUSE_PER_RUN_TIME = 3;

/** Once the tables take more than `$1`. Large values are in a TOAST table, which has statistics of its own. */
const DUE_TABLES = `WITH ours AS (
    SELECT oid, relname, reltoastrelid FROM pg_class
    WHERE relkind = 'r' AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema()))
  SELECT format('%I.%I', current_schema(), relname) FROM ours
  WHERE (SELECT sum(pg_total_relation_size(oid)) FROM ours) > $1 AND EXISTS (
    SELECT FROM unnest(ARRAY[oid, reltoastrelid]) AS part
    WHERE pg_stat_get_dead_tuples(part) > 100 + pg_stat_get_live_tuples(part) / 10)`;

/**
 * Has the space of removed rows used again soon. Autovacuum looks once a minute, in which a busy log can fill its
 * disk with them while it stays under `maxLogBytes`.
 */
export class Vacuum {
  readonly #closing = new AbortController();
  #nextAt = 0;
  #hasReported = false;

  constructor(
    private readonly database: Database,
    private readonly maxLogBytes: number,
    private readonly report: (notice: string) => void,
  ) {}

  /** Call this regularly. */
  async runIfDue(): Promise<void> {
    const startedAt = performance.now();
    if (startedAt < this.#nextAt) return;
    this.#nextAt = Number.POSITIVE_INFINITY;
    try {
      const tables = await this.database.read("shared", (sql) => sql.column<string>(DUE_TABLES, this.maxLogBytes / 2));
      if (tables.length > 0) await this.#run(tables);
    } catch (error) {
      if (error instanceof pg.DatabaseError) this.#reportOnce(error);
    }
    const now = performance.now();
    this.#nextAt = now + Math.max(PAUSE_PER_RUN_TIME * (now - startedAt), MIN_SPACING_MS);
  }

  close(): void {
    this.#closing.abort();
  }

  #reportOnce(error: pg.DatabaseError): void {
    // An outage is reported by the health probe.
    if (this.#hasReported || (failureKindOf(error) !== "fault" && error.code !== QUERY_CANCELED)) return;
    this.#hasReported = true;
    const cause = this.database.target.explain(error);
    this.report(`Postgres did not vacuum the log (${cause}), so removed rows keep their space until autovacuum comes.`);
  }

  /** On a connection of its own, since it can take longer than any pool allows. */
  async #run(tables: readonly string[]): Promise<void> {
    const { signal } = this.#closing;
    const client = await this.database.connector.connect({}, signal);
    const listening = addAbortListener(signal, () => client.connection.stream.destroy());
    try {
      // It gives way to another node's vacuum. Truncating would lock out publishes.
      await client.query(`VACUUM (SKIP_LOCKED, TRUNCATE false) ${tables.join(", ")}`);
      this.#hasReported = false;
    } finally {
      listening[Symbol.dispose]();
      client.end();
    }
  }
}
