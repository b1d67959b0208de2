// Installs and builds whatever is missing or out of date, so that a fresh clone needs no other command first.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function run(command) {
  // npm is a shell script on Windows. Its output goes to stderr, to leave stdout to the program that follows.
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", process.stderr, "inherit"] });
  if (status !== 0) process.exit(status ?? 1);
}

if (changedAt("node_modules/.package-lock.json") === 0) run("npm ci --include=dev");
else if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json"))
  run("npm install --include=dev");

const sources = ["tsconfig.json", "src", ...readdirSync("src", { recursive: true }).map((name) => join("src", name))];
if (sources.some((source) => changedAt(source) > changedAt("dist/cli/main.js"))) run("npm run build");
