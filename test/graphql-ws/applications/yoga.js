import { createServer } from "node:http";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { createSchema, createYoga, filter, pipe } from "graphql-yoga";
import { createClient } from "tailwater/client";
import { resumable } from "tailwater/graphql-ws";
import { WebSocketServer } from "ws";

const pubSub = createClient({ url: process.argv[2], maxRetryWaitMs: 50 }).createPubSub();
const yoga = createYoga({
  schema: createSchema({
    typeDefs: "type Query { one: Int } type Subscription { counted(above: Int!): Int! }",
    resolvers: {
      Subscription: {
        counted: {
          subscribe: (_, { above }) =>
            pipe(
              pubSub.subscribe("counted"),
              filter(({ counted }) => counted > above),
            ),
        },
      },
    },
  }),
});
const server = createServer(yoga);

serveGraphQLWs(
  resumable({
    execute: (args) => args.rootValue.execute(args),
    subscribe: (args) => args.rootValue.subscribe(args),
    async onSubscribe(ctx, _id, params) {
      const { schema, execute, subscribe, contextFactory, parse, validate } = yoga.getEnveloped({ ...ctx, params });
      const args = {
        schema,
        operationName: params.operationName,
        document: parse(params.query),
        variableValues: params.variables,
        contextValue: await contextFactory(),
        rootValue: { execute, subscribe },
      };
      const errors = validate(args.schema, args.document);
      return errors.length > 0 ? errors : args;
    },
  }),
  new WebSocketServer({ server, path: yoga.graphqlEndpoint }),
);
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/graphql`));
