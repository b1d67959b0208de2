import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { newFolder } from "../support/database.js";
import { spawnProgram } from "../support/process.js";
import { blocksIn, isFile } from "./runner.js";

/** The package is copied, since vitest would take a linked one for the project's own source and transform it. */
function projectWithTailwater() {
  const parent = newFolder();
  symlinkSync(resolve("node_modules"), join(parent, "node_modules"));
  const project = join(parent, "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "type": "module" }');
  for (const name of ["package.json", "schema.graphql", "dist"]) {
    cpSync(name, join(project, "node_modules/tailwater", name), { recursive: true });
  }
  return project;
}

test("the tests in the guide to testing pass in a project of their own", { timeout: 180_000 }, async () => {
  const project = projectWithTailwater();
  const guide = readFileSync("docs/guides/testing.md", "utf8");
  const blocks = blocksIn(guide);
  expect(blocks.every(isFile)).toBe(true);
  for (const { mode, code } of blocks) writeFileSync(join(project, mode), code);

  const vitest = [process.execPath, resolve("node_modules/vitest/vitest.mjs"), "run"];
  // With vitest's own time limit, as a reader has it: an example that waits for real timers would exceed that.
  const flags = ["--reporter=json", "--maxWorkers=1"];
  const { code, stdout, stderr } = await spawnProgram([...vitest, ...flags], { cwd: project, detached: true }).exited;

  expect(code, stdout + stderr).toBe(0);
  expect(JSON.parse(stdout).numPassedTests).toBe(guide.match(/^test\(/gm).length);
});
