import { execFileSync } from "node:child_process";
import { relative } from "node:path/posix";
import { needsBuild } from "./suites.js";

/** Brings dist up to date before each run that has a test which needs it. */
export function setup(project) {
  const buildFor = (paths: string[]) => {
    if (!paths.some((path) => needsBuild(relative(project.config.root, path)))) return;
    execFileSync(process.execPath, ["scripts/ensure-built.js"], { stdio: "inherit" });
  };
  buildFor(project.vitest.state.getPaths());
  project.onTestsRerun((files) => buildFor(files.map(({ moduleId }) => moduleId)));
}
