import { test } from "vitest";
import { findOnPath, requireTool } from "../support/tools.js";
import { examplesByPage, OUTSIDE_PROGRAMS, runExamples } from "./runner.js";

test.for(examplesByPage({ needsPrograms: true }))(
  "the examples in %s do what the page says",
  ([, examples], context) => {
    for (const name of OUTSIDE_PROGRAMS) requireTool(context, name, findOnPath(name));
    return runExamples(examples);
  },
);
