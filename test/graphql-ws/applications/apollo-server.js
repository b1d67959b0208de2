import { createServer } from "node:http";
import { ApolloServer } from "@apollo/server";
import { ApolloServerPluginDrainHttpServer } from "@apollo/server/plugin/drainHttpServer";
import { expressMiddleware } from "@as-integrations/express5";
import { makeExecutableSchema } from "@graphql-tools/schema";
import express from "express";
import { withFilter } from "graphql-subscriptions";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { createClient } from "tailwater/client";
import { resumable } from "tailwater/graphql-ws";
import { WebSocketServer } from "ws";

const pubSub = createClient({ url: process.argv[2], maxRetryWaitMs: 50 }).createPubSubEngine();
const schema = makeExecutableSchema({
  typeDefs: "type Query { one: Int } type Subscription { counted(above: Int!): Int! }",
  resolvers: {
    Subscription: {
      counted: {
        subscribe: withFilter(
          (_, __, context) => context.pubSub.asyncIterableIterator(["counted"]),
          ({ counted }, { above }) => counted > above,
        ),
      },
    },
  },
});
const app = express();
const httpServer = createServer(app);
serveGraphQLWs(
  resumable({ schema, context: async () => ({ pubSub }) }),
  new WebSocketServer({ server: httpServer, path: "/graphql" }),
);
const apollo = new ApolloServer({ schema, plugins: [ApolloServerPluginDrainHttpServer({ httpServer })] });
await apollo.start();
app.use("/graphql", express.json(), expressMiddleware(apollo));
httpServer.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${httpServer.address().port}/graphql`));
