import type pg from "pg";
import type { Database } from "../connection/database.js";
import { SERVER_START } from "../rows/incarnation.js";

const ADMIN_SHUTDOWN = "57P01";

export interface ListenerEvents {
  onNotification(payload: string | undefined): void;
  /** Whatever was sent before this has been missed. */
  onListening(): void;
}

/** Keeps one connection listening on the schema's channel, and replaces it if it breaks or goes silent. */
export class Listener {
  /** The `SERVER_START` of the last server that said that it was shutting down, which an idle connection hears at once. */
  cleanlyStopped: string | undefined;
  readonly #timer: NodeJS.Timeout;
  #current: { opening: AbortController; client?: pg.Client } | undefined;
  #isChecking = false;
  #isClosed = false;

  constructor(
    private readonly database: Database,
    private readonly timeoutMs: number,
    private readonly events: ListenerEvents,
  ) {
    this.#timer = setInterval(() => this.#check(), timeoutMs);
  }

  /** Does nothing while it is listening already, so call it again whenever the database is known to be there. */
  async listen(): Promise<void> {
    if (this.#current !== undefined || this.#isClosed) return;
    const opening = new AbortController();
    this.#current = { opening };
    const drop = (): void => {
      if (this.#current?.opening === opening) this.drop();
    };
    try {
      const client = await this.database.connector.connect({ query_timeout: this.timeoutMs }, opening.signal);
      if (opening.signal.aborted) return void client.connection.stream.destroy();
      this.#current = { opening, client };
      client.on("error", drop).on("end", drop);
      client.on("notification", ({ payload }) => this.events.onNotification(payload));
      await this.#watchForShutdown(client);
      await client.query(`LISTEN ${this.database.tag}`);
      this.events.onListening();
    } catch {
      drop();
    }
  }

  drop(): void {
    this.#current?.opening.abort();
    this.#current?.client?.connection.stream.destroy();
    this.#current = undefined;
  }

  close(): void {
    this.#isClosed = true;
    clearInterval(this.#timer);
    this.drop();
  }

  async #watchForShutdown(client: pg.Client): Promise<void> {
    const start = (await client.query<{ start: string }>(`SELECT ${SERVER_START} AS start`)).rows[0]?.start;
    // The same code is sent when only the connection is ended.
    if (start === this.cleanlyStopped) this.cleanlyStopped = undefined;
    client.on("error", (error) => {
      const { code, routine } = error as pg.DatabaseError;
      // A connection whose postmaster was killed sends that code too, from another routine.
      if (code === ADMIN_SHUTDOWN && routine === "ProcessInterrupts") this.cleanlyStopped = start;
    });
  }

  /** A connection that only listens cannot tell a quiet channel from a link that is gone. */
  async #check(): Promise<void> {
    if (this.#isChecking) return;
    this.#isChecking = true;
    const current = this.#current;
    // Repeating LISTEN would do, but behind a pooler it would leave every pooled connection listening. The comment
    // tells whoever reads pg_stat_activity what the connection is for.
    await current?.client?.query("/* LISTEN check */ SELECT 1").catch(() => {
      if (this.#current === current) this.drop();
    });
    this.#isChecking = false;
    await this.listen();
  }
}
