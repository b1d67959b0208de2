// What a team would run without a broker.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { startNodeServer } from "./node-server.js";
import { onPostgres } from "./postgres.js";
import type { Server } from "./server.js";

const STORES_NOTHING = "Nothing: it stores nothing.";

export const yoga: Server = {
  name: "yoga",
  label: "Yoga in memory",
  version: versionOf("graphql-yoga"),
  syncs: STORES_NOTHING,
  start: () => startNodeServer("Yoga", argumentsFor("./baselines/yoga-main.ts")),
};

export const mercurius: Server = {
  name: "mercurius",
  label: "Mercurius",
  version: versionOf("mercurius"),
  syncs: STORES_NOTHING,
  start: () => startNodeServer("Mercurius", argumentsFor("./baselines/mercurius-main.ts")),
};

/** Yoga, with an insert and a NOTIFY for each message. */
export function yogaOnPostgres(nodeCount: number): Server {
  const server = onPostgres("yoga-pg", nodeCount, ({ url, schema }) =>
    startNodeServer("Yoga", [...argumentsFor("./baselines/yoga-main.ts"), url, schema]),
  );
  return { ...server, label: "Insert and NOTIFY" };
}

export function argumentsFor(program: string): string[] {
  return ["--import", import.meta.resolve("tsx"), fileURLToPath(new URL(program, import.meta.url))];
}

function versionOf(name: string): string {
  return JSON.parse(readFileSync(new URL(`../../node_modules/${name}/package.json`, import.meta.url), "utf8")).version;
}
