import { execFileSync } from "node:child_process";

/** The writer thread and the real processes run from dist, so it must be current however vitest was started. */
export function setup() {
  execFileSync(process.execPath, ["scripts/ensure-built.js"], { stdio: "inherit" });
}
