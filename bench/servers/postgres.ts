import { execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { makeTempDirectory, trackProcess } from "./leftovers.js";
import type { RunningServer, Server, StartOptions } from "./server.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

interface Postgres {
  url: string;
  stop(): Promise<void>;
}

type StartNode = (database: { url: string; schema: string }, options: StartOptions) => Promise<RunningServer>;

const programs = findPrograms();
let shared: Promise<Postgres> | undefined;
let users = 0;

/** Nodes on a new schema. All such servers share one throwaway Postgres, which has its default, durable settings. */
export function onPostgres(name: string, nodeCount: number, startNode: StartNode): Server {
  return {
    name,
    missing: programs === undefined ? "Postgres's server programs" : undefined,
    async start(options) {
      shared ??= startPostgres(programs as string);
      const postgres = await shared;
      const database = { url: postgres.url, schema: `bench_${randomBytes(4).toString("hex")}` };
      const nodes: RunningServer[] = [];
      users++;
      const stop = async (): Promise<void> => {
        await Promise.all(nodes.map((node) => node.stop()));
        if (--users > 0) return;
        shared = undefined;
        await postgres.stop();
      };
      try {
        while (nodes.length < nodeCount) nodes.push(await startNode(database, options));
        return { urls: nodes.flatMap((node) => node.urls), stop };
      } catch (error) {
        await stop();
        throw error;
      }
    },
  };
}

/** Debian keeps them off PATH. */
function findPrograms(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const debian = versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_VERSIONS, version, "bin"));
  return [...(process.env.PATH ?? "").split(delimiter), ...debian].find((folder) =>
    ["initdb", "postgres"].every((program) => existsSync(join(folder, program))),
  );
}

async function startPostgres(bin: string): Promise<Postgres> {
  const directory = makeTempDirectory();
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  if (user) chownSync(directory.path, user.uid, user.gid);
  const options = { ...user, cwd: directory.path, env: { ...process.env, LC_ALL: "C" } };
  const password = randomBytes(16).toString("hex");
  writeFileSync(join(directory.path, "password"), password);
  const initdb = "-D data -U bench -E UTF8 --no-locale -A scram-sha-256 --pwfile=password";
  await promisify(execFile)(join(bin, "initdb"), initdb.split(" "), options);

  const port = await freePort();
  const flags = `-D data -p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=`;
  const child = spawn(join(bin, "postgres"), flags.split(" "), { ...options, stdio: ["ignore", "ignore", "pipe"] });
  trackProcess(child);
  const exited = once(child, "exit");
  await new Promise<void>((resolve, reject) => {
    let log = "";
    child.stderr.on("data", (text) => {
      log = (log + text).slice(-10_000);
      if (log.includes("ready to accept connections")) resolve();
    });
    exited.then(() => reject(new Error(`Postgres did not start: ${log}`)), reject);
  });
  return {
    url: `postgres://bench:${password}@127.0.0.1:${port}/postgres`,
    async stop() {
      child.kill("SIGQUIT");
      await exited;
      await directory.remove();
    },
  };
}

function idOfNobody(flag: string): number {
  return Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
}

async function freePort(): Promise<number> {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}
