import fc from "fast-check";
import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { createSchema, filter, map, pipe } from "graphql-yoga";
import { expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { webSocketClient } from "../support/clients.js";
import { newDatabase } from "../support/database.js";
import { nextOf, openEmbedded, startOwnServer } from "../support/embedded.js";
import { check } from "../support/properties.js";

/** A program with a schema of its own, written as it would be for Yoga's createPubSub. */
async function startProgram(database) {
  const broker = await openEmbedded(database);
  const pubSub = broker.createPubSub();
  const schema = createSchema({
    typeDefs: `
      type Query { unused: Int }
      type Line { id: ID!, text: String! }
      type Subscription { said(room: ID!, lastMessageId: ID): Line!, even: Int! }`,
    resolvers: {
      Subscription: {
        said: {
          subscribe: (_, { room, lastMessageId }) => pubSub.messages("chat:said", room, { lastMessageId }),
          resolve: ({ id, payload }) => ({ id, text: payload }),
        },
        even: {
          subscribe: () =>
            pipe(
              pubSub.subscribe("count"),
              filter((n) => n % 2 === 0),
              map((n) => n * 10),
            ),
          resolve: (value) => value,
        },
      },
    },
  });
  const { server, url } = await startOwnServer();
  serveGraphQLWs({ schema }, new WebSocketServer({ server }));
  const untilListeners = async (topic: string, wanted: number) => {
    for await (const count of broker.watchListeners(topic)) if (count === wanted) return count;
  };
  return { broker, pubSub, client: webSocketClient(url), untilListeners };
}

const SAID = "subscription ($after: ID) { said(room: 7, lastMessageId: $after) { id text } }";

test("a client of the program's own schema goes on from its last id, across a restart", async () => {
  const database = newDatabase();
  const before = await startProgram(database);
  const inbox = before.client.subscribe(SAID, { after: null });
  await before.untilListeners("chat:said.7", 1);
  await before.pubSub.publish("chat:said", 7, "one");
  const { id } = await inbox.next();
  await before.client.close();
  await before.pubSub.publish("chat:said", "8", "in another room");
  await before.pubSub.publish("chat:said", "7", "two");
  await before.broker.close();

  const after = await startProgram(database);
  expect(await after.client.subscribe(SAID, { after: id }).next()).toMatchObject({ text: "two" });
});

test("Yoga's operators work on it, and a client that leaves frees its subscription", async () => {
  const { pubSub, client, untilListeners } = await startProgram(newDatabase());
  const inbox = client.subscribe("subscription { even }");
  await untilListeners("count", 1);
  for (const n of [1, 2, 3, 4]) await pubSub.publish("count", n);
  expect(await inbox.take(2)).toEqual([20, 40]);

  inbox.stop();
  expect(await untilListeners("count", 0)).toBe(0);
});

test("its methods can be taken off it, and an event may have no payload", async () => {
  const { publish, subscribe } = (await openEmbedded()).createPubSub();
  const events = subscribe("ping");
  await publish("ping");
  expect(await events.next()).toEqual({ done: false, value: null });
});

test("any text is an id of its own, and never a wildcard", async () => {
  const pubSub = (await openEmbedded()).createPubSub();
  const id = fc.string({ unit: fc.constantFrom("a", "*", ">", ".", " ", "%", "0", "$", "\n", "\ud800"), maxLength: 4 });
  let round = 0;
  await check(
    fc.asyncProperty(id, id, async (wanted, other) => {
      fc.pre(wanted !== other);
      const topic = `$ room>${round++}`;
      await pubSub.publish(topic, other, "other");
      await pubSub.publish(topic, wanted, "wanted");
      const events = pubSub.subscribe(topic, wanted, { lastMessageId: "0" });
      expect(await nextOf(events)).toBe("wanted");
      await events.return();
    }),
    60,
  );
});
