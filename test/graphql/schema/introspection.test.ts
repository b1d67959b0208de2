import { readFileSync } from "node:fs";
import { buildClientSchema, buildSchema, getIntrospectionQuery, lexicographicSortSchema, printSchema } from "graphql";
import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";

test("introspection gives schema.graphql, and only directive locations of the October 2021 specification", async () => {
  const { http } = await startBroker();
  const { data } = await http.request(getIntrospectionQuery({ inputValueDeprecation: true }));
  const file = buildSchema(readFileSync(new URL("../../../schema.graphql", import.meta.url), "utf8"));
  const print = (schema) => printSchema(lexicographicSortSchema(schema));
  expect(print(buildClientSchema(data))).toBe(print(file));
  expect(Object.fromEntries(data.__schema.directives.map(({ name, locations }) => [name, locations]))).toEqual({
    include: ["FIELD", "FRAGMENT_SPREAD", "INLINE_FRAGMENT"],
    skip: ["FIELD", "FRAGMENT_SPREAD", "INLINE_FRAGMENT"],
    deprecated: ["FIELD_DEFINITION", "ARGUMENT_DEFINITION", "INPUT_FIELD_DEFINITION", "ENUM_VALUE"],
    specifiedBy: ["SCALAR"],
    oneOf: ["INPUT_OBJECT"],
  });
});
