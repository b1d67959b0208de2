import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const examples = readdirSync("examples", { withFileTypes: true }).filter((entry) => entry.isDirectory());
const exported = Object.keys(JSON.parse(readFileSync("package.json", "utf8")).exports);

test.each(examples.map(({ name }) => name))("%s is listed, has a README, and imports only what is public", (name) => {
  expect(readFileSync("examples/README.md", "utf8")).toContain(`](${name})`);
  expect(existsSync(`examples/${name}/README.md`)).toBe(true);
  const scripts = readdirSync(`examples/${name}`).filter((file) => /\.[jt]sx?$/.test(file));
  const imported = scripts
    .flatMap((file) => [...readFileSync(`examples/${name}/${file}`, "utf8").matchAll(/ from "(.+)";/g)])
    .map(([, path]) => path);
  const ours = imported.filter((path) => /^(tailwater|\.\.)/.test(path));
  // One that is all in another language can import nothing of ours.
  expect(ours.length > 0).toBe(scripts.length > 0);
  for (const path of ours) expect(exported).toContain(path.replace(/^tailwater/, "."));
});
