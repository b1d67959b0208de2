import type { RangeFilter } from "../../drivers/driver.js";
import type { Message } from "./yoga-backends.js";

export interface SubscriptionArguments {
  topics: string[];
  filter?: RangeFilter;
}

/** Written for the one path that the load filters on, as an application's own resolver would be. */
export function passes({ payload }: Message, filter: RangeFilter | undefined): boolean {
  const { id } = (payload as { customer: { id: number } }).customer;
  return !filter || (id >= filter.gte && id < filter.lt);
}

/** The part of Tailwater's API that the scenarios use. */
export const typeDefs = /* GraphQL */ `
  scalar JSON
  scalar DateTime

  type Query {
    listeners(topic: String!): Int!
  }

  type Mutation {
    publish(input: PublishInput!): PublishResult!
    publishBatch(inputs: [PublishInput!]!): [PublishResult!]!
  }

  type Subscription {
    "Always from now: there is no log, so lastMessageId is ignored."
    messages(topics: [String!]!, lastMessageId: ID, filter: Filter): Message!
  }

  input Filter {
    path: String!
    gte: Int!
    lt: Int!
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
