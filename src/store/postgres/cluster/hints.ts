import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import type { Hint } from "../../store.js";
import type { Database } from "../connection/database.js";
import type { Sql } from "../connection/transaction.js";

/** With a consumer's name, this many ids stay within the 8,000 bytes that a notification may carry. */
const MAX_IDS = 300;
/** Under load, commits within this time share one notification. */
const MIN_SPACING_MS = 2;

/** Sends and receives hints between brokers, by NOTIFY and LISTEN. */
export class Hints {
  readonly #sender = randomUUID();
  readonly #unsent = new Map<string, Hint>();
  #sending: Promise<void> | undefined;
  #listener: pg.Client | undefined;

  constructor(
    private readonly database: Database,
    private readonly onHint: (hint: Hint) => void,
  ) {}

  /** Call this after the commit, since a NOTIFY inside a transaction serializes all of the database's commits. */
  send(hint: Hint): void {
    const subject = hint.kind === "consumer" ? `consumer ${hint.name}` : hint.kind;
    this.#unsent.set(subject, merge(this.#unsent.get(subject), hint));
    this.#sending ??= this.#sendAll();
  }

  /** The log's commits are serialized anyway, so each sends its hint in the same packet and saves a round trip. */
  sendWithCommit(sql: Sql, hint: Hint): void {
    sql.afterCommit(`NOTIFY ${this.database.tag}, ${pg.escapeLiteral(this.#payloadOf(hint))}`);
  }

  /** Does nothing while it is listening already, so call it again whenever the database is known to be there. */
  async listen(): Promise<void> {
    if (this.#listener !== undefined) return;
    const config = this.database.clientConfig;
    const listener = new pg.Client({ ...config, query_timeout: config.connectionTimeoutMillis });
    const drop = (): void => {
      if (this.#listener === listener) this.stopListening();
    };
    this.#listener = listener;
    listener.on("error", drop).on("end", drop);
    listener.on("notification", ({ payload }) => this.#receive(payload));
    try {
      await listener.connect();
      await listener.query(`LISTEN ${this.database.tag}`);
    } catch {
      drop();
    }
  }

  stopListening(): void {
    this.#listener?.connection.stream.destroy();
    this.#listener = undefined;
  }

  async close(): Promise<void> {
    this.stopListening();
    await this.#sending;
  }

  async #sendAll(): Promise<void> {
    while (this.#unsent.size > 0) {
      const payloads = [...this.#unsent.values()].map((hint) => this.#payloadOf(hint));
      this.#unsent.clear();
      const notify = "SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload";
      await Promise.allSettled([
        this.database.read("control", (sql) => sql.count(notify, this.database.tag, payloads)),
        sleep(MIN_SPACING_MS),
      ]);
    }
    this.#sending = undefined;
  }

  #payloadOf(hint: Hint): string {
    return JSON.stringify({ sender: this.#sender, hint });
  }

  #receive(payload: string | undefined): void {
    try {
      const { sender, hint } = JSON.parse(payload ?? "");
      if (sender !== this.#sender) this.onHint(hint);
    } catch {
      // Anyone on the database can notify, and polling finds whatever this was about.
    }
  }
}

function merge(earlier: Hint | undefined, later: Hint): Hint {
  if (later.kind !== "consumer") return later;
  const before = earlier?.kind === "consumer" ? earlier.endedLeases : [];
  const ids = before === null || later.endedLeases === null ? null : before.concat(later.endedLeases);
  return { ...later, endedLeases: ids !== null && ids.length <= MAX_IDS ? ids : null };
}
