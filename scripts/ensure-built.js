// Builds dist if it is missing or older than the source.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const sources = ["tsconfig.json", "src", ...readdirSync("src", { recursive: true }).map((name) => join("src", name))];
if (sources.some((source) => changedAt(source) > changedAt("dist/cli/main.js"))) await import("./build.js");
