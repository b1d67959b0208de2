import { chmodSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { newFolder } from "../database.js";

const NO_LIMIT = 2n ** 63n - 4096n;

/** Arguments for bwrap, with which a process reads this limit from its cgroup, of either version. Nothing enforces it. */
export function showMemoryLimit(bytes: number) {
  const folder = newFolder();
  chmodSync(folder, 0o755);
  const group = /^0::(.*)/m.exec(readFileSync("/proc/self/cgroup", "utf8"))?.[1] ?? "";
  const files = {
    "memory/memory.limit_in_bytes": bytes,
    "memory/memory.soft_limit_in_bytes": NO_LIMIT,
    [`${group}/memory.max`]: bytes,
    [`${group}/memory.high`]: "max",
  };
  for (const [name, value] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${value}\n`);
  }
  return ["--ro-bind", folder, "/sys/fs/cgroup"];
}
