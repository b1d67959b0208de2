/**
 * The TypeScript types of the schema's scalars, for the `scalars` option of GraphQL Code Generator. Its `schema` is
 * "tailwater/schema.graphql".
 */
export const codegenScalars = {
  JSON: { input: "unknown", output: "unknown" },
  DateTime: { input: "string | number | Date", output: "string" },
  Duration: { input: "string | number", output: "string" },
  Long: { input: "number | string", output: "number" },
} as const;
