import { readFileSync } from "node:fs";
import { Kind, parse, visit } from "graphql";
import { expect, test } from "vitest";

test("every type, field, argument, input field and enum value has a description", () => {
  const schema = parse(readFileSync(new URL("../../../schema.graphql", import.meta.url), "utf8"));
  const undescribed = [];
  const seen = new Set();
  visit(schema, {
    enter(node) {
      if (!node.kind.endsWith("Definition") || node.name === undefined) return;
      seen.add(node.kind);
      if (!node.description?.value.trim()) undescribed.push(`${node.name.value}, line ${node.loc.startToken.line}`);
    },
  });
  expect(undescribed).toEqual([]);
  expect([...seen]).toEqual(
    expect.arrayContaining([Kind.FIELD_DEFINITION, Kind.INPUT_VALUE_DEFINITION, Kind.ENUM_VALUE_DEFINITION]),
  );
});
