import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { freePort, startDaemon } from "../programs/daemons.js";
import { findOnPath } from "../tools.js";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";
export const PASSWORD = "s3cret/p@ss";

/** The folder of this machine's Postgres programs, which Debian keeps off PATH. */
export function findPostgres() {
  const initdb = findOnPath("initdb");
  if (initdb && existsSync(join(dirname(initdb), "postgres"))) return dirname(realpathSync(initdb));
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS).sort((a, b) => b - a) : [];
  return versions
    .map((version) => join(DEBIAN_VERSIONS, version, "bin"))
    .find((bin) => existsSync(join(bin, "initdb")));
}

/** Postgres and PgBouncer refuse to run as root. */
function unprivilegedUser(): { uid?: number; gid?: number } {
  if (process.getuid?.() !== 0) return {};
  const id = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A new folder that belongs to `user`. */
export function folderFor(user: { uid?: number; gid?: number }) {
  const folder = mkdtempSync(join(tmpdir(), "tailwater-postgres-"));
  if (user.uid !== undefined) chownSync(folder, user.uid, user.gid);
  return folder;
}

/** A throwaway Postgres on a free loopback port. The caller must `remove` it. */
export async function startPostgres(settings: Record<string, string> = {}, { standbyOf } = {}) {
  const bin = findPostgres();
  const user = unprivilegedUser();
  const folder = folderFor(user);
  const dataFolder = join(folder, "data");
  const options = { ...user, cwd: folder };
  const port = await freePort();
  writeFileSync(join(folder, "password"), PASSWORD);
  const initdb = ["-D", dataFolder, "-U", "tailwater", "-E", "UTF8", "--no-locale", "--no-sync"];
  const [program, ...args] = standbyOf
    ? ["pg_basebackup", "-D", dataFolder, "-d", standbyOf.url, "--write-recovery-conf", "--no-sync", "-c", "fast"]
    : ["initdb", ...initdb, "-A", "scram-sha-256", "--pwfile=password"];
  await promisify(execFile)(join(bin, program), args, options);

  let signal: Awaited<ReturnType<typeof startDaemon>> | undefined;
  const server = {
    url: `postgres://tailwater:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}/postgres`,
    port,
    folder,
    dataFolder,
    user,
    async start(more: Record<string, string> = {}) {
      const all = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "", ...settings, ...more };
      const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
      signal = await startDaemon(
        join(bin, "postgres"),
        ["-D", dataFolder, ...flags],
        options,
        "database system is ready to accept",
      );
    },
    /** "crash" skips the checkpoint, so that the next start has to recover. "kill" leaves its children to notice. */
    stop: async (how: "fast" | "crash" | "kill" = "fast") =>
      signal?.(({ fast: "SIGINT", crash: "SIGQUIT", kill: "SIGKILL" } as const)[how]),
    async remove() {
      await server.stop("crash");
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await server.start().catch(async (error) => {
    await server.remove();
    throw error;
  });
  return server;
}
