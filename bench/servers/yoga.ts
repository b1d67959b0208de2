import { fileURLToPath } from "node:url";
import { startNodeServer } from "./node-server.js";
import type { Server } from "./server.js";

const PROGRAM = fileURLToPath(new URL("./yoga-main.ts", import.meta.url));

/** The baseline: what a team would run without a broker. It stores nothing and syncs nothing. */
export const yoga: Server = {
  name: "yoga",
  start: () => startNodeServer("Yoga", ["--import", import.meta.resolve("tsx"), PROGRAM]),
};
