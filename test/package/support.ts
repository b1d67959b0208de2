import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

export async function run(cwd: string, program: string, ...args: string[]) {
  try {
    return (await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 })).stdout.trim();
  } catch (error) {
    // tsc reports on stdout.
    throw new Error(`${error.message}${error.stdout}`);
  }
}

/** A project with no dependencies yet, and a copy of ./programs. It goes when the file's tests have ended. */
export function newProject() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tailwater-test-")));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "package.json"), '{ "private": true }');
  cpSync(join(ROOT, "test/package/programs"), folder, { recursive: true });
  return folder;
}

/** Gives the tarball's path. */
export async function packClient(folder: string) {
  return join(folder, await run(ROOT, "npm", "run", "--silent", "pack:client", "--", folder));
}

export function runModule(project: string, code: string, ...args: string[]) {
  return run(project, process.execPath, "--input-type=module", "-e", code, ...args);
}

export function checkTypes(project: string, flags: string) {
  const tsc = join(ROOT, "node_modules/typescript/bin/tsc");
  return run(
    project,
    process.execPath,
    tsc,
    ...`--noEmit --strict --skipDefaultLibCheck --target es2022 ${flags}`.split(" "),
  );
}
