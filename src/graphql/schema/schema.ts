import { readFileSync } from "node:fs";
import {
  type GraphQLField,
  type GraphQLFieldResolver,
  type GraphQLResolveInfo,
  type GraphQLSchema,
  getNamedType,
  getNullableType,
  isListType,
  Kind,
} from "graphql";
import { createSchema } from "graphql-yoga";
import type { Context } from "../context.js";
import { NESTED_READS, ReadQueue } from "../execute/read-queue.js";
import { resolvers } from "./resolvers.js";
import { feeds, retryingWhileUnavailable } from "./subscriptions.js";

type Resolver = GraphQLFieldResolver<unknown, Context>;

/** Their defaults give way to a lower `--max-page-messages`. */
const PAGE_LENGTHS: readonly string[] = ["limit", "first"];

/** A subscription field's `resolve` gives its `Feed`. */
export const schema: GraphQLSchema = buildSchema();

function buildSchema(): GraphQLSchema {
  const typeDefs = readFileSync(new URL("../../../schema.graphql", import.meta.url), "utf8");
  const subscriptions = Object.entries(feeds).map(([name, open]): [string, Resolver] => [
    name,
    async (_, args, context) => retryingWhileUnavailable<unknown>(await open(args, context), context),
  ]);
  const built = createSchema<Context>({
    typeDefs,
    resolvers: { ...resolvers, Subscription: Object.fromEntries(subscriptions) },
  });
  for (const [name, type] of Object.entries(built.getTypeMap())) {
    if (name.startsWith("__") || !("getInterfaces" in type)) continue;
    for (const field of Object.values(type.getFields())) {
      applyDefaults(field);
      if (name === "Query" || NESTED_READS.has(`${name}.${field.name}`)) queueReads(field);
      else if (getNamedType(field.type).name === "JSON") countJson(field);
    }
  }
  return built;
}

/** All that our resolvers are told by a compiled operation. */
export type Info = Pick<GraphQLResolveInfo, "fieldNodes" | "variableValues">;

/** GraphQL applies a default only where an argument is absent. Our API also applies it to an explicit null. */
function applyDefaults(field: GraphQLField<unknown, Context>): void {
  const { resolve } = field;
  const defaulted = field.args.filter((argument) => argument.defaultValue !== undefined);
  if (resolve === undefined || defaulted.length === 0) return;
  const length = defaulted.find(({ name }) => PAGE_LENGTHS.includes(name))?.name;
  field.resolve = (source, args, context, info) => {
    for (const { name, defaultValue } of defaulted) args[name] ??= defaultValue;
    const { maxPageMessages } = context.broker.settings;
    if (length !== undefined && args[length] > maxPageMessages && !isGiven(length, info))
      args[length] = maxPageMessages;
    return resolve(source, args, context, info);
  };
}

function isGiven(argument: string, { fieldNodes, variableValues }: Info): boolean {
  const value = fieldNodes[0]?.arguments?.find(({ name }) => name.value === argument)?.value;
  if (value?.kind === Kind.VARIABLE) return variableValues[value.name.value] != null;
  return value !== undefined && value.kind !== Kind.NULL;
}

/** An operation that graphql-js runs has one as its root value. */
function queueOf(info: GraphQLResolveInfo | undefined): ReadQueue | undefined {
  return info?.rootValue instanceof ReadQueue ? info.rootValue : undefined;
}

function queueReads(field: GraphQLField<unknown, Context>): void {
  const { resolve } = field;
  if (resolve === undefined) return;
  const givesList = isListType(getNullableType(field.type));
  field.resolve = (source, args, context, info) => {
    const queue = queueOf(info);
    const read = (): unknown => resolve(source, args, context, info);
    // Waits must run side by side, or they would add up.
    return queue === undefined || args.wait > 0 ? read() : queue.run(read, givesList);
  };
}

/** Other large values have no resolver, and are counted by the executor's. */
function countJson(field: GraphQLField<unknown, Context>): void {
  const { resolve } = field;
  if (resolve === undefined) return;
  field.resolve = (source, args, context, info) => {
    const value = resolve(source, args, context, info);
    return queueOf(info)?.keep(value) ?? value;
  };
}
