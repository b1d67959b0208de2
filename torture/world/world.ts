import { join } from "node:path";
import type { BrokerOptions } from "tailwater";
import type { ClientOptions } from "tailwater/client";
import { makeTempDirectory } from "../../bench/servers/leftovers.js";
import { makeCluster } from "../../bench/servers/postgres-process.js";
import type { Orders as ApiOrders } from "../api/main.js";
import type { PlantName } from "../broker/plant-names.js";
import type { StoreKind } from "../history.js";
import type { Random } from "../random.js";
import { BrokerNode } from "./broker-node.js";
import { compile } from "./compile.js";
import { Disk } from "./disk.js";
import { Link } from "./link.js";
import { Postgres } from "./postgres.js";
import { Replication, type StandbyKind } from "./replication.js";
import { ServerProcess } from "./server-process.js";

/** Short, so that a fault of a second or two crosses them. */
const BROKER_OPTIONS: BrokerOptions = { cleanupInterval: 400, dbTimeout: 1500, dbConnections: 3, maxHold: "365d" };
const API_PROCESSES = 2;
/** So that checkpoints come often, and there is little to copy at a power cut. */
const POSTGRES_SETTINGS = ["max_wal_size=64MB", "min_wal_size=32MB"];

export interface WorldOptions {
  store: StoreKind;
  /** On Postgres. SQLite has one. */
  nodes: number;
  plant?: PlantName[];
  /** Puts the database on a disk whose power can be cut. */
  powerCuts?: boolean;
  standby?: StandbyKind;
}

/** All that a fault can hit: the brokers, their database, their clocks, an application, and the links between. */
export class World {
  readonly nodes: BrokerNode[] = [];
  /** An application with a schema of its own. Its processes are clients of the brokers. */
  readonly apiProcesses: ServerProcess<ApiOrders>[] = [];
  readonly clientLinks: Link[] = [];
  /** One for each node. */
  readonly databaseLinks: Link[] = [];
  /** SQLite's, if its power can be cut. */
  disk: Disk | undefined;
  replication: Replication | undefined;
  #onlyPostgres: Postgres | undefined;
  readonly #folder = makeTempDirectory();
  #clockOffsetMs = 0;

  /** The primary, if there is a standby. */
  get postgres(): Postgres | undefined {
    return this.replication?.primary ?? this.#onlyPostgres;
  }

  async start(options: WorldOptions, complain: (text: string) => void): Promise<void> {
    const { store, plant } = options;
    const entry = await compile("broker", this.#folder.path);
    const databases = store === "sqlite" ? [await this.#placeSqlite(options)] : await this.#startPostgres(options);
    for (const [index, db] of databases.entries()) {
      const orders = { options: { ...BROKER_OPTIONS, db }, clockOffsetMs: 0, plant };
      this.nodes.push(new BrokerNode(`node ${index + 1}`, entry, orders, complain));
    }
    await Promise.all(this.nodes.map((node) => node.start()));
  }

  async startApplication(client: ClientOptions, random: Random, complain: (text: string) => void): Promise<void> {
    const entry = await compile("api", this.#folder.path);
    for (let number = 1; number <= API_PROCESSES; number++) {
      const name = `API process ${number}`;
      const url = await this.addClientLink(random.fork(`${name}'s link`));
      this.apiProcesses.push(new ServerProcess(name, entry, { client: { ...client, url } }, complain));
    }
    await Promise.all(this.apiProcesses.map((api) => api.start()));
  }

  /** The URL of a new link which, like a load balancer, takes each connection to any of `servers` that is up. */
  async addClientLink(random: Random, servers: readonly { port?: number }[] = this.nodes): Promise<string> {
    const link = await Link.open(() => random.pick(servers.filter(({ port }) => port !== undefined))?.port);
    this.clientLinks.push(link);
    return `http://127.0.0.1:${link.port}`;
  }

  /** No broker's clock has read later than this. */
  latestClock(): number {
    return Date.now() + this.#clockOffsetMs;
  }

  stepClocksForward(stepMs: number): void {
    this.#clockOffsetMs += stepMs;
    for (const node of this.nodes) node.setClockOffset(this.#clockOffsetMs);
  }

  /** Gives a function that puts it right again. */
  stepClockBack(node: BrokerNode, stepMs: number): () => void {
    node.setClockOffset(this.#clockOffsetMs - stepMs);
    return () => node.setClockOffset(this.#clockOffsetMs);
  }

  async close(): Promise<void> {
    for (const link of [...this.clientLinks, ...this.databaseLinks]) link.close();
    await Promise.all([...this.nodes, ...this.apiProcesses].map((server) => server.close()));
    await Promise.all([(this.replication ?? this.#onlyPostgres)?.close(), this.disk?.remove(), this.#folder.remove()]);
  }

  async #placeSqlite({ powerCuts }: WorldOptions): Promise<string> {
    if (powerCuts) this.disk = await Disk.make();
    return join((this.disk ?? this.#folder).path, "torture.db");
  }

  /** Gives a URL for each node. */
  async #startPostgres({ nodes, powerCuts, standby }: WorldOptions): Promise<string[]> {
    const startServer = async (settings: string[], copyOf?: Postgres): Promise<Postgres> => {
      const disk = powerCuts ? await Disk.make() : undefined;
      const cluster = await makeCluster([...POSTGRES_SETTINGS, ...settings], {
        directory: disk,
        standbyOf: copyOf?.url,
      });
      const server = new Postgres(cluster, disk);
      await server.start();
      return server;
    };
    if (standby === undefined) this.#onlyPostgres = await startServer([]);
    else this.replication = await Replication.start(standby, startServer);
    const { cluster } = this.postgres as Postgres;
    while (this.databaseLinks.length < nodes) this.databaseLinks.push(await Link.open(() => this.postgres?.port));
    return this.databaseLinks.map((link) => cluster.urlAt(link.port));
  }
}
