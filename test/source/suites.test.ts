import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { needsBuild } from "../support/vitest/suites.js";

const { scripts } = JSON.parse(readFileSync("package.json", "utf8"));

/** What vitest would run for this script of package.json, as "store file". */
async function filesOf(script: string) {
  const [, flags] = scripts[script].split("vitest run ");
  const args = ["node_modules/vitest/vitest.mjs", "list", "--filesOnly", "--json", ...flags.split(" ")];
  // Listing connects to nothing, so this lists the tests on Postgres even where there is none.
  const env = { ...process.env, TAILWATER_TEST_POSTGRES_URL: "postgres://127.0.0.1/unused" };
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });
  return JSON.parse(stdout).map(({ file, projectName = "sqlite" }) => `${projectName} ${relative(".", file)}`);
}

function storesFor(file: string) {
  if (file.startsWith("test/behaviour/")) return ["sqlite", "postgres"];
  return [file.startsWith("test/store/postgres/") ? "postgres" : "sqlite"];
}

test("CI runs each test file exactly once on each of its stores", async () => {
  const inCi = [...readFileSync(".ci/run", "utf8").matchAll(/^npm (?:run )?(test\S*)$/gm)].map(([, script]) => script);
  const run = (await Promise.all(inCi.map(filesOf))).flat();
  // Wider than what vitest looks for, to notice a test with the wrong name or in the wrong place.
  const files = ["test", "src", "bench", "torture", "scripts"]
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => `${folder}/${name}`))
    .filter((path) => /[.-](test|spec|full)s?\.[cm]?[jt]sx?$/.test(path));
  expect(run.sort()).toEqual(files.flatMap((file) => storesFor(file).map((store) => `${store} ${file}`)).sort());
});

test("the fast suite is a part of npm test, and needs no build", async () => {
  const [fast, main] = await Promise.all([filesOf("test:fast"), filesOf("test")]);
  expect(main).toEqual(expect.arrayContaining(fast));
  expect(fast).toContain("sqlite test/behaviour/publish/publish.test.ts");
  expect(main.filter((entry) => !entry.startsWith("sqlite ") || entry.endsWith(".full.test.ts"))).toEqual([]);
  expect(fast.filter((entry) => needsBuild(entry.split(" ")[1]))).toEqual([]);
});

test.each([
  ["test/client/bundle.test.ts", "reads the built files itself"],
  ["test/server/leftovers.full.test.ts", "runs the command through two helpers"],
  ["test/console/views.test.ts", "opens the console"],
])("%s gets a build, since it %s", (file) => expect(needsBuild(file)).toBe(true));
