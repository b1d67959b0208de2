import { readFileSync } from "node:fs";
import type { GraphQLField, GraphQLFieldResolver, GraphQLSchema } from "graphql";
import { createSchema } from "graphql-yoga";
import type { Context } from "./context.js";
import { feeds, outlastingOutages } from "./feeds.js";
import { resolvers } from "./resolvers.js";

type Resolver = GraphQLFieldResolver<unknown, Context>;

/** A subscription field's `resolve` gives its `Feed`. */
export const schema: GraphQLSchema = buildSchema();

function buildSchema(): GraphQLSchema {
  const typeDefs = readFileSync(new URL("../../schema.graphql", import.meta.url), "utf8");
  const subscriptions = Object.entries(feeds).map(([name, open]): [string, Resolver] => [
    name,
    async (_, args, context) => outlastingOutages<unknown>(await open(args, context), context),
  ]);
  const built = createSchema<Context>({
    typeDefs,
    resolvers: { ...resolvers, Subscription: Object.fromEntries(subscriptions) },
  });
  for (const [name, type] of Object.entries(built.getTypeMap())) {
    if (name.startsWith("__") || !("getInterfaces" in type)) continue;
    for (const field of Object.values(type.getFields())) defaultNullArguments(field);
  }
  return built;
}

/** GraphQL applies a default only where an argument is absent. Our API also applies it to an explicit null. */
function defaultNullArguments(field: GraphQLField<unknown, Context>): void {
  const { resolve } = field;
  const defaulted = field.args.filter((argument) => argument.defaultValue !== undefined);
  if (resolve === undefined || defaulted.length === 0) return;
  field.resolve = (source, args, context, info) => {
    for (const { name, defaultValue } of defaulted) args[name] ??= defaultValue;
    return resolve(source, args, context, info);
  };
}
