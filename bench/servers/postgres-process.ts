import { type ChildProcess, execFile, execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chownSync, existsSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { type Directory, makeTempDirectory, trackProcess } from "./leftovers.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";

/** The folder of this machine's Postgres programs, if it has them. */
export const postgresPrograms: string | undefined = findPrograms();

export interface Cluster {
  urlAt(port: number): string;
  /** On a free loopback port. Resolves once it accepts connections. */
  start(): Promise<Postmaster>;
  remove(): Promise<void>;
}

export interface Postmaster {
  child: ChildProcess;
  port: number;
  exited: Promise<unknown>;
}

export interface ClusterOptions {
  /** An empty one, which is removed with the cluster. */
  directory?: Directory;
  /** The URL of a running cluster. This one is then a copy of that, and starts as a standby. */
  standbyOf?: string;
}

/** A throwaway data folder, with Postgres's default, durable settings but for those given, such as "fsync=off". */
export async function makeCluster(settings: readonly string[] = [], given: ClusterOptions = {}): Promise<Cluster> {
  const bin = postgresPrograms;
  if (bin === undefined) throw new Error("Postgres's server programs are not on this machine. Install Postgres.");
  const { directory = makeTempDirectory(), standbyOf } = given;
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined;
  if (user) chownSync(directory.path, user.uid, user.gid);
  const options = { ...user, cwd: directory.path, env: { ...process.env, LC_ALL: "C" } };
  const password = standbyOf === undefined ? randomBytes(16).toString("hex") : new URL(standbyOf).password;
  writeFileSync(join(directory.path, "password"), password);
  const [program, ...args] = (
    standbyOf === undefined
      ? "initdb -D data -U bench -E UTF8 --no-locale -A scram-sha-256 --pwfile=password"
      : `pg_basebackup -D data -d ${standbyOf} --checkpoint=fast --no-manifest --write-recovery-conf`
  ).split(" ");
  const initialising = promisify(execFile)(join(bin, program as string), args, options);
  trackProcess(initialising.child);
  await initialising;

  async function start(): Promise<Postmaster> {
    const port = await freePort();
    const flags = `-D data -p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=`;
    const program = join(bin as string, "postgres");
    const child = spawn(program, [...flags.split(" "), ...settings.map((setting) => `--${setting}`)], {
      ...options,
      stdio: ["ignore", "ignore", "pipe"],
    });
    trackProcess(child);
    const exited = once(child, "exit");
    await new Promise<void>((resolve, reject) => {
      let log = "";
      child.stderr.on("data", (text) => {
        log = (log + text).slice(-10_000);
        if (log.includes("database system is ready to accept")) resolve();
      });
      exited.then(() => reject(new Error(`Postgres did not start: ${log}`)), reject);
    });
    return { child, port, exited };
  }
  return {
    urlAt: (port) => `postgres://bench:${password}@127.0.0.1:${port}/postgres`,
    start,
    remove: () => directory.remove(),
  };
}

/** Debian keeps them off PATH. */
function findPrograms(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const debian = versions.sort((a, b) => Number(b) - Number(a)).map((version) => join(DEBIAN_VERSIONS, version, "bin"));
  const found = [...(process.env.PATH ?? "").split(delimiter), ...debian].find((folder) =>
    ["initdb", "postgres"].every((program) => existsSync(join(folder, program))),
  );
  // PATH may have links to only some of them.
  return found && dirname(realpathSync(join(found, "initdb")));
}

function idOfNobody(flag: string): number {
  return Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
}

export async function freePort(): Promise<number> {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}
