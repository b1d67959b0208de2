// Installs the dependencies if they are missing or out of date, so that a fresh clone needs no other command first.
import { spawnSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const majorOf = (version) => Number.parseInt(version, 10);
const installedSqlite = () => majorOf(JSON.parse(readFileSync("node_modules/better-sqlite3/package.json")).version);

function run(command) {
  // npm is a shell script on Windows. Its output goes to stderr, to leave stdout to the program that follows.
  const { status } = spawnSync(command, { shell: true, stdio: ["ignore", process.stderr, "inherit"] });
  if (status !== 0) process.exit(status ?? 1);
}

// The lockfile holds better-sqlite3 12, since 13 crashes on Node 20. But 12 is reported to abort on Node 24.19 and later.
const needsSqlite13 = majorOf(process.versions.node) >= 22;
// There is no point in compiling a 12 that is about to be replaced.
const options = needsSqlite13 ? "--include=dev --ignore-scripts" : "--include=dev";

const installedAt = changedAt("node_modules/.package-lock.json");
if (installedAt === 0 || (!needsSqlite13 && installedSqlite() >= 13)) run(`npm ci ${options}`);
else if (installedAt < changedAt("package-lock.json")) run(`npm install ${options}`);
if (needsSqlite13 && installedSqlite() < 13) run(`npm install ${options} --no-save better-sqlite3@13`);
