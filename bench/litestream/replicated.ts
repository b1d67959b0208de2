import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";
import { makeTempDirectory, trackProcess } from "../servers/leftovers.js";
import { ENDPOINT, environmentForServer, startNodeServer } from "../servers/node-server.js";
import { killTree } from "../servers/process-tree.js";
import type { RunningServer, Server } from "../servers/server.js";
import { OWN_DIST } from "../servers/tailwater.js";

const START = fileURLToPath(new URL("../../deploy/litestream/start.sh", import.meta.url));
const COMMAND = join(OWN_DIST, "cli/main.js");

export interface ReplicatedNode extends RunningServer {
  /** Kills the broker and Litestream at once, and deletes the database's folder. */
  loseDisk(): Promise<void>;
}

/** A database's folder and a replica's, on the same disk. */
export class ReplicatedLog {
  readonly #directory = makeTempDirectory();
  readonly #data = join(this.#directory.path, "data");
  readonly path = join(this.#data, "bench.db");
  readonly remove = this.#directory.remove;

  /** Resolves once the broker listens, which is after any restore. */
  async start(): Promise<ReplicatedNode> {
    const { path: folder } = this.#directory;
    for (const each of [this.#data, join(folder, "replica")]) mkdirSync(each, { recursive: true });
    writeFileSync(join(folder, "tailwater"), '#!/bin/sh\nexec "$BENCH_NODE" "$BENCH_COMMAND" "$@"\n', { mode: 0o755 });
    const env = {
      ...environmentForServer(),
      PATH: folder + delimiter + process.env.PATH,
      BENCH_NODE: process.execPath,
      BENCH_COMMAND: COMMAND,
      TAILWATER_DB: this.path,
      TAILWATER_PORT: "0",
      LITESTREAM_REPLICA_URL: pathToFileURL(join(folder, "replica")).href,
    };
    const child = spawn(START, { env, stdio: ["ignore", "pipe", "inherit"] });
    trackProcess(child);
    const closed = once(child, "close");
    const url = await new Promise<URL>((resolve, reject) => {
      createInterface(child.stdout).on("line", (line) => {
        const match = ENDPOINT.exec(line);
        if (match) resolve(new URL(match[0]));
      });
      closed.then(() => reject(new Error("start.sh ended before the broker listened.")), reject);
    });
    return {
      urls: [url],
      async stop() {
        child.kill("SIGTERM");
        await closed;
      },
      loseDisk: async () => {
        killTree(child.pid as number);
        await closed;
        rmSync(this.#data, { recursive: true });
      },
    };
  }
}

export const replicated: Server = {
  name: "tailwater-litestream",
  label: "Under Litestream",
  missing: spawnSync("litestream", ["version"]).status === 0 ? undefined : "litestream",
  async start() {
    const log = new ReplicatedLog();
    const node = await log.start();
    return { ...node, stop: () => node.stop().finally(log.remove) };
  },
};

/** Like `replicated`, it checks no tokens. */
export const alone: Server = {
  name: "tailwater-alone",
  label: "Alone",
  async start() {
    const { path, remove } = makeTempDirectory();
    const node = await startNodeServer("Tailwater", [COMMAND, "serve", "--port", "0", "--db", join(path, "bench.db")]);
    return { ...node, stop: () => node.stop().finally(remove) };
  },
};
