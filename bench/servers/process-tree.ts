import { execFileSync } from "node:child_process";

/** Stops a process and all under it, and gives their ids, its own last. Parents stop first, so none forks unseen. */
export function freezeTree(pid: number): number[] {
  const frozen: number[] = [];
  for (let generation = [pid]; generation.length > 0; generation = childrenOf(generation)) {
    signalAll(generation, "SIGSTOP");
    frozen.unshift(...generation);
  }
  return frozen;
}

/** Postgres's children each have a process group of their own, and a stopped one would outlive its parent. */
export function killTree(pid: number): void {
  signalAll(freezeTree(pid), "SIGKILL");
}

export function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has exited already.
    }
  }
}

function childrenOf(parents: readonly number[]): number[] {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid="], { encoding: "utf8" }).trim().split("\n");
  const pairs = lines.map((line) => line.trim().split(/\s+/).map(Number) as [number, number]);
  return pairs.filter(([, parent]) => parents.includes(parent)).map(([child]) => child);
}
