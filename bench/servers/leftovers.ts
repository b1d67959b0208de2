// Keeps a janitor process told of what to clean up should this one die. A signal handler would not do:
// on Ctrl-C, tsx sends SIGKILL to a script that is too busy to answer it within a few milliseconds.
import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const JANITOR = fileURLToPath(new URL("./janitor-main.ts", import.meta.url));

export interface Leftovers {
  pids: number[];
  mounts: string[];
  directories: string[];
}

export interface Directory {
  path: string;
  remove(): Promise<void>;
}

const pids = new Set<number>();
const mounts = new Set<string>();
const directories = new Set<string>();
let janitor: ChildProcess | undefined;

/** Sees to it that the child does not outlive the benchmark. */
export function trackProcess(child: ChildProcess): void {
  const { pid } = child;
  if (pid === undefined) return;
  pids.add(pid);
  tellJanitor();
  child.once("exit", () => {
    pids.delete(pid);
    tellJanitor();
  });
}

/** Sees to it that nothing stays mounted at `path`, until the function that it gives is called. */
export function trackMount(path: string): () => void {
  mounts.add(path);
  tellJanitor();
  return () => {
    mounts.delete(path);
    tellJanitor();
  };
}

/** Makes a directory that does not outlive the benchmark. */
export function makeTempDirectory(): Directory {
  const path = mkdtempSync(join(tmpdir(), "tailwater-bench-"));
  directories.add(path);
  tellJanitor();
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true });
      directories.delete(path);
      tellJanitor();
    },
  };
}

function tellJanitor(): void {
  if (!janitor) {
    // Detached, so that the terminal's Ctrl-C does not reach it.
    janitor = spawn(process.execPath, ["--import", import.meta.resolve("tsx"), JANITOR], {
      detached: true,
      stdio: ["pipe", "ignore", "inherit"],
    });
    janitor.unref();
  }
  const leftovers: Leftovers = { pids: [...pids], mounts: [...mounts], directories: [...directories] };
  janitor.stdin?.write(`${JSON.stringify(leftovers)}\n`);
}
