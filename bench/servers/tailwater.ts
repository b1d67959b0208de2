import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { makeTempDirectory } from "./leftovers.js";
import { type NodeServer, startNodeServer } from "./node-server.js";
import { onPostgres } from "./postgres.js";
import type { Server, StartOptions } from "./server.js";

const CLI = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

/** The built command with its default settings, on a new SQLite file. */
export const tailwater: Server = {
  name: "tailwater",
  async start(options) {
    const directory = makeTempDirectory();
    try {
      const node = await startTailwaterNode(["--db", join(directory.path, "bench.db")], options);
      return { urls: node.urls, stop: () => node.stop().finally(directory.remove) };
    } catch (error) {
      await directory.remove();
      throw error;
    }
  },
};

export function tailwaterOnPostgres(nodeCount: number): Server {
  return onPostgres(`tailwater-pg${nodeCount}`, nodeCount, ({ url, schema }, options) =>
    startTailwaterNode(["--db", url, "--db-schema", schema], options),
  );
}

export function startTailwaterNode(flags: string[], { profileDirectory }: StartOptions): Promise<NodeServer> {
  // Node makes only the last folder of --cpu-prof-dir, and finds that out at exit.
  if (profileDirectory) mkdirSync(profileDirectory, { recursive: true });
  const profiling = profileDirectory ? ["--cpu-prof", "--cpu-prof-dir", profileDirectory] : [];
  return startNodeServer("Tailwater", [...profiling, CLI, "serve", "--port", "0", ...flags]);
}
