import ts from "typescript";
import { expect, test } from "vitest";

test("the types say what a subscriber really gets, and fit graphql-ws and NestJS", { timeout: 180_000 }, () => {
  // The declarations in "dist/" are checked, as an application would see them.
  const options = { strict: true, skipLibCheck: true, noEmit: true, types: [], module: ts.ModuleKind.NodeNext };
  const program = ts.createProgram(["test/client/pub-sub/types.check.ts"], options);
  const faults = ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const line = file && file.getLineAndCharacterOfPosition(start).line + 1;
    return `${file?.fileName}:${line}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
  });
  expect(faults).toEqual([]);
});
