import { fileURLToPath } from "node:url";
import { startNodeServer } from "./node-server.js";
import { onPostgres } from "./postgres.js";
import type { Server } from "./server.js";

const PROGRAM = fileURLToPath(new URL("./yoga-main.ts", import.meta.url));
const ARGUMENTS = ["--import", import.meta.resolve("tsx"), PROGRAM];

/** The baseline: what a team would run without a broker. It stores nothing and syncs nothing. */
export const yoga: Server = {
  name: "yoga",
  start: () => startNodeServer("Yoga", ARGUMENTS),
};

/** The same server, with an insert and a NOTIFY for each message. */
export function yogaOnPostgres(nodeCount: number): Server {
  return onPostgres(`yoga-pg${nodeCount}`, nodeCount, ({ url, schema }) =>
    startNodeServer("Yoga", [...ARGUMENTS, url, schema]),
  );
}
