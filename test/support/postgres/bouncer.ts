import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { freePort, startDaemon } from "../programs/daemons.js";
import { findOnPath, requireTool } from "../tools.js";
import { ownPostgres } from "./cluster.js";
import { folderFor, PASSWORD } from "./server.js";

/** PgBouncer in transaction mode, in front of a Postgres of its own. Its pool is smaller than the brokers' together. */
export async function startPgBouncer(context) {
  const program = findOnPath("pgbouncer") ?? ["/usr/sbin/pgbouncer"].find(existsSync);
  requireTool(context, "PgBouncer", program);
  const postgres = await ownPostgres(context);
  const folder = folderFor(postgres.user);
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const url = new URL(postgres.url);
  url.port = String(await freePort());
  const settings = [
    "[databases]",
    `postgres = host=127.0.0.1 port=${postgres.port}`,
    "[pgbouncer]",
    "listen_addr = 127.0.0.1",
    `listen_port = ${url.port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users.txt",
    "pool_mode = transaction",
    "default_pool_size = 3",
    "server_round_robin = 1",
    "server_login_retry = 1",
  ];
  writeFileSync(join(folder, "pgbouncer.ini"), settings.join("\n"));
  writeFileSync(join(folder, "users.txt"), `"${url.username}" "${PASSWORD}"\n`);
  const signal = await startDaemon(program, ["pgbouncer.ini"], { ...postgres.user, cwd: folder }, "process up");
  onTestFinished(() => signal("SIGKILL"));
  return { db: url.href, postgres };
}
