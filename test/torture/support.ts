import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  cpSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { newFolder } from "../support/database.js";

/** Starts `npm run torture` in a process group of its own. Its histories go to `folder`. */
export function spawnTorture({ onTestFinished }, flags: string[], { ownTemp = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "tailwater-test-"));
  // Postgres may run as another user.
  chmodSync(folder, 0o755);
  const child = spawn(process.execPath, ["--import", "tsx", "torture/main.ts", "--out", folder, ...flags], {
    // tsx keeps its cache in the temporary folder, and would start from nothing in a new one.
    env: { ...process.env, ...(ownTemp ? { TMPDIR: folder } : {}) },
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.on("data", (text) => {
      output += text;
    });
  }
  // Its janitor shares its stderr, so this also waits for the cleaning up.
  const ended = once(child, "close").then(([code]) => ({ code, output }));
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
    rmSync(folder, { recursive: true, force: true });
  });
  return { child, folder, ended };
}

/** A copy of the built package whose writer has better-sqlite3's default setting, which no kill can tell from ours. */
export function commandThatDoesNotSync() {
  const copy = newFolder();
  for (const name of ["dist", "package.json", "schema.graphql"]) cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(realpathSync("node_modules"), join(copy, "node_modules"));
  const writer = join(copy, "dist/store/sqlite/writer.js");
  writeFileSync(writer, readFileSync(writer, "utf8").replace("synchronous = FULL", "synchronous = NORMAL"));
  return join(copy, "dist/cli/main.js");
}
