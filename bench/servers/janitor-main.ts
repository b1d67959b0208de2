// The janitor's process. Its input ends when the benchmark does, however that happens;
// the last line then says what was left behind.
import { spawnSync } from "node:child_process";
import { rm } from "node:fs/promises";
import { createInterface } from "node:readline";
import type { Leftovers } from "./leftovers.js";
import { killTree } from "./process-tree.js";

let leftovers: Leftovers = { pids: [], mounts: [], directories: [] };
for await (const line of createInterface(process.stdin)) leftovers = JSON.parse(line);

for (const pid of leftovers.pids) killTree(pid);
for (const path of leftovers.mounts) spawnSync("umount", ["--lazy", path]);
await Promise.all(leftovers.directories.map((path) => rm(path, { recursive: true, force: true, maxRetries: 5 })));
