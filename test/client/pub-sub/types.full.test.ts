import ts from "typescript";
import { expect, test } from "vitest";

test("the types say what a subscriber really gets, and fit graphql-ws and NestJS", { timeout: 180_000 }, () => {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const program = ts.createProgram(["test/client/pub-sub/types.check.ts"], { ...options, rootDir: ".", noEmit: true });
  const faults = ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const line = file && file.getLineAndCharacterOfPosition(start).line + 1;
    return `${file?.fileName}:${line}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
  });
  expect(faults).toEqual([]);
});
