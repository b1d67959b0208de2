import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { examplesIn, runExamples } from "./runner.js";

const pages = ["README.md", ...readdirSync("docs", { recursive: true }).map((name) => `docs/${name}`)]
  .filter((path) => path.endsWith(".md"))
  .map((path) => [path, examplesIn(readFileSync(path, "utf8"))])
  .filter(([, examples]) => examples.length > 0);

test.each(pages)("the examples in %s do what the page says", (_, examples) => runExamples(examples));

test.each([
  ["a wrong output", '```graphql\n{ head }\n```\n```json output\n{ "data": { "head": null } }\n```'],
  ["an operation that fails", "```graphql\n{ tail }\n```"],
  ["a command that fails", "```sh\nfalse\ntrue\n```"],
])("a page with %s does not pass", async (_, markdown) => {
  await expect(runExamples(examplesIn(markdown))).rejects.toThrow("The example at line 1");
});
