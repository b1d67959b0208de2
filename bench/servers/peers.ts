import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import Database from "better-sqlite3";
import { makeTempDirectory, trackProcess } from "./leftovers.js";
import { freePort } from "./postgres-process.js";
import type { RunningServer, Server } from "./server.js";
import { OWN_DIST } from "./tailwater.js";

interface Peer {
  name: string;
  label: string;
  program: string;
  protocol: string;
  syncs: string;
  flags(port: number, directory: string): string[];
  readyLine: string;
}

export const jetStream = peer({
  name: "jetstream",
  label: "JetStream",
  program: "nats-server",
  protocol: "nats",
  syncs:
    "Nothing before it answers. By default its files are synced every two minutes, which has no setting before 2.10.",
  flags: (port, directory) => ["--addr", "127.0.0.1", "--port", String(port), "--jetstream", "--store_dir", directory],
  readyLine: "Server is ready",
});

export const redis = peer({
  name: "redis",
  label: "Redis Streams",
  program: "redis-server",
  protocol: "redis",
  syncs: "Every write, before it answers (`appendfsync always`), with one sync for each turn of its loop.",
  flags(port, dir) {
    // No snapshots or rewrites: their child process would run on into another contestant's turn.
    const background = { save: "", "auto-aof-rewrite-percentage": 0 };
    const settings = { bind: "127.0.0.1", port, dir, appendonly: "yes", appendfsync: "always", ...background };
    return Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
  },
  readyLine: "Ready to accept connections",
});

/** Only a file with Tailwater's tables. Its driver does the rest. */
export const bareSqlite: Server = {
  name: "sqlite",
  label: "Bare SQLite",
  syncs: "Every commit (WAL, `synchronous=FULL`). A commit holds all that is in flight.",
  async start() {
    const { migrate } = await import(pathToFileURL(join(OWN_DIST, "store/sqlite/migrations.js")).href);
    const directory = makeTempDirectory();
    const db = new Database(join(directory.path, "bare.db"));
    migrate(db);
    db.close();
    return { urls: [pathToFileURL(db.name)], stop: directory.remove };
  },
};

function peer(definition: Peer): Server {
  const { name, label, program } = definition;
  // Debian puts nats-server in /usr/sbin, which only root has on PATH.
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  const path = folders.map((folder) => join(folder, program)).find((candidate) => existsSync(candidate));
  if (!path)
    return { name, label, missing: program, start: () => Promise.reject(new Error(`There is no ${program}.`)) };
  const version = /\d+\.\d+\.\d+/.exec(execFileSync(path, ["--version"], { encoding: "utf8" }))?.[0] ?? "unknown";
  return { name, label, version, syncs: definition.syncs, start: () => start(path, definition) };
}

async function start(path: string, { program, protocol, flags, readyLine }: Peer): Promise<RunningServer> {
  const directory = makeTempDirectory();
  const port = await freePort();
  const child = spawn(path, flags(port, directory.path), { stdio: ["ignore", "pipe", "pipe"] });
  trackProcess(child);
  const exited = once(child, "close");
  await new Promise<void>((resolve, reject) => {
    let log = "";
    for (const output of [child.stdout, child.stderr]) {
      output.on("data", (text) => {
        log = (log + text).slice(-10_000);
        if (log.includes(readyLine)) resolve();
      });
    }
    exited.then(() => reject(new Error(`${program} did not start: ${log}`)), reject);
  });
  return {
    urls: [new URL(`${protocol}://127.0.0.1:${port}`)],
    pid: child.pid,
    async stop() {
      child.kill("SIGKILL");
      await exited;
      await directory.remove();
    },
  };
}
