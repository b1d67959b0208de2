import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The full path of the first of these programs that is on PATH. */
export function findOnPath(...names: string[]) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/** Skips the test, saying why, unless `found`. CI must run everything, so there it fails. */
export function requireTool({ skip, task }, name: string, found: unknown) {
  if (["fast", "main"].includes(process.env.TAILWATER_TEST_SUITE)) {
    throw new Error(`This test needs ${name}, so it belongs in a file named *.full.test.ts.`);
  }
  if (found) return;
  if (process.env.CI === "true") throw new Error(`CI must run this test, and it needs ${name}.`);
  console.warn(`SKIPPED: "${task.name}", since it needs ${name} on this machine.`);
  skip(`needs ${name}`);
}
