import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { NO_AUTH_VARIABLE, serveFlags } from "../../src/cli/commands/serve/serve-flags.js";

test("docs/reference/settings.md lists each flag of serve, with its variable and its default", () => {
  const documented = readFileSync("docs/reference/settings.md", "utf8")
    .split("\n")
    .filter((line) => line.startsWith("| `--"))
    .map((line) =>
      line
        .replaceAll("`", "")
        .split(/ *\| */)
        .slice(1, 4),
    );
  const actual = serveFlags().map((flag) =>
    flag.negate ? [flag.long, NO_AUTH_VARIABLE, "off"] : [flag.long, flag.envVar, flag.defaultValueDescription],
  );
  expect(documented.sort()).toEqual(actual.sort());
});
