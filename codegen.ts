import type { CodegenConfig } from "@graphql-codegen/cli";

const config: CodegenConfig = {
  schema: "schema.graphql",
  generates: {
    "src/graphql/generated/types.ts": {
      plugins: ["typescript", "typescript-resolvers"],
      config: {
        useTypeImports: true,
        enumsAsTypes: true,
        strictScalars: true,
        mapperTypeSuffix: "Model",
        contextType: "../context.js#Context",
        scalars: {
          ID: { input: "string", output: "string | number" },
          JSON: "../../model/json.js#Json",
          DateTime: "number",
          Duration: "number",
        },
        mappers: {
          Gap: "../../model/position.js#Gap",
          Message: "../../model/message.js#Message",
          Page: "../../broker/page.js#Page",
          PublishResult: "../../broker/broker.js#PublishResult",
        },
      },
    },
  },
};

export default config;
