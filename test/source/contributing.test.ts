import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const page = readFileSync("CONTRIBUTING.md", "utf8");
const found = (pattern: RegExp, text = page) => [...text.matchAll(pattern)].map(([, name]) => name);

test("each path that CONTRIBUTING.md names exists", () => {
  const paths = found(/[`( ]((?:src|test|docs|\.ci)\/[\w./-]+|schema\.graphql)[`)]/g);
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => !existsSync(path))).toEqual([]);
});

test("it names every command for tests, and none that does not exist", () => {
  const scripts = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).scripts);
  const named = found(/`npm run ([\w:]+)/g);
  expect(named.filter((name) => !scripts.includes(name))).toEqual([]);
  expect(named).toEqual(expect.arrayContaining(scripts.filter((name) => name.startsWith("test:"))));
});
