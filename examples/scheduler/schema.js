// The scheduler's own API. Its clients never see a topic or a message.
import { createSchema, Repeater } from "graphql-yoga";

const typeDefs = `
  type Task { name: ID!, cycle: Int!, state: String! }
  "The first holds every task. Each later one holds what has changed, in order."
  type Delta { isSnapshot: Boolean!, tasks: [Task!]! }
  type Query { tasks: [Task!]! }
  type Subscription { deltas: Delta! }`;

export function schemaFor(scheduler, feed) {
  // Not a generator, which would not hear that its client has left until the next change.
  const deltas = () =>
    new Repeater(async (push, stopped) => {
      const pages = await feed.follow();
      stopped.then(() => pages.return());
      let isSnapshot = true;
      let tasks = [];
      for await (const page of pages) {
        tasks.push(...page.messages.map(({ payload }) => payload));
        if (isSnapshot ? page.hasMore : tasks.length === 0) continue;
        await push({ deltas: { isSnapshot, tasks } });
        [isSnapshot, tasks] = [false, []];
      }
    });
  return createSchema({
    typeDefs,
    resolvers: { Query: { tasks: () => scheduler.tasks.values() }, Subscription: { deltas: { subscribe: deltas } } },
  });
}
