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
import { Link } from "./link.js";
import { Postgres } from "./postgres.js";
import { ServerProcess } from "./server-process.js";

/** Short, so that a fault of a second or two crosses them. */
const BROKER_OPTIONS: BrokerOptions = { cleanupInterval: 400, dbTimeout: 1500, dbConnections: 3, maxHold: "365d" };
const API_PROCESSES = 2;

export interface WorldOptions {
  store: StoreKind;
  /** On Postgres. SQLite has one. */
  nodes: number;
  plant?: PlantName[];
}

/** All that a fault can hit: the brokers, their database, their clocks, an application, and the links between. */
export class World {
  readonly nodes: BrokerNode[] = [];
  /** An application with a schema of its own. Its processes are clients of the brokers. */
  readonly apiProcesses: ServerProcess<ApiOrders>[] = [];
  readonly clientLinks: Link[] = [];
  /** One for each node. */
  readonly databaseLinks: Link[] = [];
  postgres: Postgres | undefined;
  readonly #folder = makeTempDirectory();
  #clockOffsetMs = 0;

  async start({ store, nodes, plant }: WorldOptions, complain: (text: string) => void): Promise<void> {
    const entry = await compile("broker", this.#folder.path);
    const databases = store === "sqlite" ? [join(this.#folder.path, "torture.db")] : await this.#startPostgres(nodes);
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
    await Promise.all([this.postgres?.close(), this.#folder.remove()]);
  }

  /** Gives a URL for each node. */
  async #startPostgres(nodes: number): Promise<string[]> {
    const postgres = new Postgres(await makeCluster());
    this.postgres = postgres;
    await postgres.start();
    while (this.databaseLinks.length < nodes) this.databaseLinks.push(await Link.open(() => postgres.port));
    return this.databaseLinks.map((link) => postgres.cluster.urlAt(link.port));
  }
}
