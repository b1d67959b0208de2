import pg from "pg";
import { Link } from "./link.js";
import type { Postgres } from "./postgres.js";

export type StandbyKind = "sync" | "async";

/** Makes and starts a server: a copy of `copyOf` that waits as a standby, if that is given. */
export type StartServer = (settings: string[], copyOf?: Postgres) => Promise<Postgres>;

/** A primary and its standby, which streams through a link. */
export class Replication {
  #standby: Postgres | undefined;
  #link: Link | undefined;

  private constructor(
    readonly kind: StandbyKind,
    public primary: Postgres,
    private readonly settings: string[],
    private readonly startServer: StartServer,
  ) {}

  static async start(kind: StandbyKind, startServer: StartServer): Promise<Replication> {
    const settings = ["wal_keep_size=64MB", "wal_retrieve_retry_interval=100ms"];
    if (kind === "sync") settings.push("synchronous_standby_names=*");
    const replication = new Replication(kind, await startServer(settings), settings, startServer);
    await replication.#addStandby();
    return replication;
  }

  /** The standby hears nothing until then, when the primary dies. */
  async losePrimary(until: Promise<unknown>): Promise<void> {
    await this.#link?.blackhole(until);
    await this.primary.stop("SIGKILL");
    this.#link?.close();
  }

  /** Tells `onHead` how far the standby's log reaches, before any broker can write to it. It gets a standby in turn. */
  async promote(onHead: (headId: number) => void): Promise<void> {
    const [old, promoted] = [this.primary, this.#standby as Postgres];
    const client = new pg.Client(promoted.url);
    await client.connect();
    try {
      await client.query("SELECT pg_promote()");
      onHead(Number((await client.query("SELECT head FROM tailwater.log")).rows[0].head));
    } finally {
      await client.end();
    }
    this.primary = promoted;
    this.#standby = undefined;
    await Promise.all([old.close(), this.#addStandby()]);
  }

  async close(): Promise<void> {
    this.#link?.close();
    await Promise.all([this.primary.close(), this.#standby?.close()]);
  }

  async #addStandby(): Promise<void> {
    const { primary } = this;
    this.#link = await Link.open(() => primary.port);
    const source = `primary_conninfo=${primary.cluster.urlAt(this.#link.port)}`;
    this.#standby = await this.startServer([...this.settings, source], primary);
  }
}
