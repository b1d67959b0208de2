import { createSchema } from "graphql-yoga";

export const schema = createSchema({
  typeDefs: `
    type Order { number: Int!, dish: String! }
    type Query { isOpen: Boolean! }
    type Mutation { placeOrder(number: Int!, dish: String!): Order! }
    type Subscription { orderPlaced: Order! }`,
  resolvers: {
    Query: { isOpen: () => true },
    Mutation: {
      async placeOrder(_, order, { pubSub }) {
        await pubSub.publish("orderPlaced", order);
        return order;
      },
    },
    Subscription: {
      orderPlaced: {
        subscribe: (_, _args, { pubSub }) => pubSub.subscribe("orderPlaced"),
        resolve: (order) => order,
      },
    },
  },
});
