// The decorators are called as functions, so that Node runs this file as it is.
import "reflect-metadata";
import { ApolloDriver } from "@nestjs/apollo";
import { Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { Context, GraphQLModule, Resolver, Subscription } from "@nestjs/graphql";
import { createClient } from "tailwater/client";
import { resumable } from "tailwater/graphql-ws";

const pubSub = createClient({ url: process.argv[2], maxRetryWaitMs: 50 }).createPubSubEngine();

class Counter {
  counted(context) {
    return context.pubSub.asyncIterableIterator("counted");
  }
}
const { prototype } = Counter;
const filter = ({ counted }, { above }) => counted > above;
Context()(prototype, "counted", 0);
Subscription("counted", { filter })(prototype, "counted", Object.getOwnPropertyDescriptor(prototype, "counted"));
Resolver()(Counter);

class Application {}
Module({
  providers: [Counter],
  imports: [
    GraphQLModule.forRoot({
      driver: ApolloDriver,
      typeDefs: "type Query { one: Int } type Subscription { counted(above: Int!): Int! }",
      context: () => ({ pubSub }),
      subscriptions: { "graphql-ws": resumable() },
    }),
  ],
})(Application);

const app = await NestFactory.create(Application, { logger: ["error"] });
await app.listen(0, "127.0.0.1");
console.log(`${await app.getUrl()}/graphql`);
