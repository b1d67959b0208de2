import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { freezeTree } from "../../bench/servers/process-tree.js";
import { findPostgres } from "../support/postgres/server.js";
import { requireTool } from "../support/tools.js";
import { spawnTorture } from "./support.js";

const PATIENT = { timeout: 200_000, interval: 50 };

function livingProcesses() {
  const lines = execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
  return [...lines.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }));
}

test.concurrent.for([
  ["Ctrl-C", "sqlite", (pid) => process.kill(-pid, "SIGINT")],
  ["a crash", "postgres", (pid) => process.kill(pid, "SIGKILL")],
])("%s on %s leaves nothing behind, not even a stopped server", { timeout: 300_000 }, async (row, context) => {
  const [, store, end] = row;
  requireTool(context, "Postgres's server programs", store === "sqlite" || findPostgres());
  const flags = ["--seed", "1", "--store", store, "--kills", "1000", "--kills-only"];
  const { child, folder, ended } = spawnTorture(context, flags, { ownTemp: true });
  const history = join(folder, `${store}-1.ndjson`);
  const isUp = () => existsSync(history) && readFileSync(history, "utf8").includes('"consumer"');
  await context.expect.poll(isUp, PATIENT).toBe(true);
  const children = livingProcesses().filter(({ parent }) => parent === child.pid);
  const servers = children.filter(({ command }) => /(broker|api)\.mjs|postgres -D/.test(command));
  const started = [...children.map(({ pid }) => pid), ...servers.flatMap(({ pid }) => freezeTree(pid))];
  const dataFolders = () => readdirSync(folder).filter((name) => name.startsWith("tailwater-"));
  expect(servers).toHaveLength(store === "sqlite" ? 3 : 5);
  expect(dataFolders()).not.toEqual([]);

  end(child.pid);
  await ended;

  await context.expect.poll(() => livingProcesses().filter(({ pid }) => started.includes(pid)), PATIENT).toEqual([]);
  expect(dataFolders()).toEqual([]);
});
