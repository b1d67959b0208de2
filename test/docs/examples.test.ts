import { expect, test } from "vitest";
import { examplesByPage, examplesIn, runExamples } from "./runner.js";

test.each(examplesByPage({ needsPrograms: false }))("the examples in %s do what the page says", (_, examples) =>
  runExamples(examples),
);

test.each([
  ["a wrong output", '```graphql\n{ head }\n```\n```json output\n{ "data": { "head": null } }\n```'],
  ["an operation that fails", "```graphql\n{ tail }\n```"],
  ["a command that fails", "```sh\nfalse\ntrue\n```"],
])("a page with %s does not pass", async (_, markdown) => {
  await expect(runExamples(examplesIn(markdown))).rejects.toThrow("The example at line 1");
});
