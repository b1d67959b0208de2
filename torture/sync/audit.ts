import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeTempDirectory } from "../../bench/servers/leftovers.js";
import { startNodeServer } from "../../bench/servers/node-server.js";
import { makeCluster } from "../../bench/servers/postgres-process.js";
import type { StoreKind } from "../history.js";
import { Postgres } from "../world/postgres.js";
import { checkSyncs, type Finding } from "./check-sync.js";
import { takeSteps } from "./steps.js";
import { parseTrace } from "./system-calls.js";
import { traced } from "./trace.js";

const BUILT_COMMAND = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** The last two are for turning syncing off, to show that the audit notices. */
export interface AuditOptions {
  store: StoreKind;
  command?: string;
  postgresSettings?: string[];
}

/** A kill cannot reveal a missing sync, since the system still has the data. So this watches `tailwater serve` make them. */
export async function auditSyncs({
  store,
  command = BUILT_COMMAND,
  postgresSettings,
}: AuditOptions): Promise<Finding[]> {
  const folder = makeTempDirectory();
  const postgres = store === "postgres" ? new Postgres(await makeCluster(postgresSettings)) : undefined;
  try {
    await postgres?.start();
    const db = postgres?.url ?? join(folder.path, "traced.db");
    const flags = ["--port", "0", "--db", db, "--cleanup-interval", "1h", "--db-timeout", "1m"];
    const broker = await startNodeServer("Tailwater", [command, "serve", ...flags]);
    const pids = postgres?.pid === undefined ? [broker.pid] : [postgres.pid, broker.pid];
    const { trace, result } = await traced(pids, () => takeSteps(broker.urls[0] as URL)).finally(broker.stop);
    return checkSyncs(parseTrace(trace), result);
  } finally {
    await Promise.all([postgres?.close(), folder.remove()]);
  }
}
