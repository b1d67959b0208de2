import { GraphQLScalarType } from "graphql";
import { createPubSub, createSchema, Repeater } from "graphql-yoga";
import type { Backend, Deliver, Message, PublishInput } from "./yoga-backends.js";

/** The part of Tailwater's API that the scenarios use, served from `createPubSub`. */
export async function createBaselineSchema(open: (deliver: Deliver) => Backend | Promise<Backend>) {
  const pubSub = createPubSub<{ message: [topic: string, message: Message] }>();
  const { publish, listen, head } = await open((message) => pubSub.publish("message", message.topic, message));

  function subscribe(topics: string[]): AsyncIterable<Message> {
    const streams = topics.map((topic) => pubSub.subscribe("message", topic));
    // Merging costs several promises for each delivery, which a lone topic should not pay.
    return streams.length === 1 && streams[0] ? streams[0] : Repeater.merge(streams);
  }

  return createSchema({
    typeDefs,
    resolvers: {
      JSON: new GraphQLScalarType({ name: "JSON" }),
      DateTime: new GraphQLScalarType({ name: "DateTime" }),
      Query: { head },
      Mutation: {
        publish: (_: unknown, { input }: { input: PublishInput }) => publish(input),
        publishBatch: (_: unknown, { inputs }: { inputs: PublishInput[] }) => inputs.map(publish),
      },
      Subscription: {
        messages: {
          subscribe: (_: unknown, { topics }: { topics: string[] }) =>
            listen()?.then(() => subscribe(topics)) ?? subscribe(topics),
          resolve: (message: Message) => message,
        },
      },
    },
  });
}

const typeDefs = /* GraphQL */ `
  scalar JSON
  scalar DateTime

  type Query {
    head: ID!
  }

  type Mutation {
    publish(input: PublishInput!): PublishResult!
    publishBatch(inputs: [PublishInput!]!): [PublishResult!]!
  }

  type Subscription {
    "Always from now: there is no log, so lastMessageId is ignored."
    messages(topics: [String!]!, lastMessageId: ID): Message!
  }

  input PublishInput {
    topic: String!
    payload: JSON
  }

  type PublishResult {
    id: ID!
  }

  type Message {
    id: ID!
    topic: String!
    payload: JSON
    createdAt: DateTime!
  }
`;
