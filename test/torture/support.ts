import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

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
