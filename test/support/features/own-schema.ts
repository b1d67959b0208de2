import { useServer as serveGraphQLWs } from "graphql-ws/use/ws";
import { createSchema, createYoga } from "graphql-yoga";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { resumable } from "../../../src/graphql-ws/index.js";
import { connect } from "../../client/support.js";
import { startBroker } from "../broker.js";
import { KEEP_RETRYING, webSocketClient } from "../clients.js";
import { newDatabase, readNumbers } from "../database.js";
import { startOwnServer } from "../embedded.js";
import { eventually } from "../eventually.js";
import { Inbox } from "../inbox.js";
import { startProxy } from "../network/proxy.js";

export const EVENTS = "subscription { events }";

/**
 * An application on Yoga, with the one subscription field `events`. `field` is given its pub/sub and its engine, and
 * gives the field's `subscribe`, or `{ subscribe, resolve }`. `started` gets an item as each subscription goes live.
 */
export async function startApi(client, field, { hooks = {}, resume = {}, started = new Inbox() } = {}) {
  const [pubSub, engine] = [client.createPubSub(), client.createPubSubEngine()];
  const watched = (subscribe) => {
    return (...args) => {
      const events = subscribe(...args);
      events.live.then(
        () => started.push(args),
        () => {},
      );
      return events;
    };
  };
  const given = field(
    { subscribe: watched(pubSub.subscribe), messages: watched(pubSub.messages), publish: pubSub.publish },
    { asyncIterableIterator: watched(engine.asyncIterableIterator.bind(engine)) },
  );
  const events = { resolve: (value) => value, ...(typeof given === "function" ? { subscribe: given } : given) };
  const typeDefs = "type Query { one: Int } type Subscription { events(room: ID): Int }";
  const resolvers = { Query: { one: () => 1 }, Subscription: { events } };
  const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }), logging: false });
  const { server, url } = await startOwnServer(yoga);
  const sockets = new WebSocketServer({ server });
  const options = {
    execute: (args) => args.rootValue.execute(args),
    subscribe: (args) => args.rootValue.subscribe(args),
    async onSubscribe(ctx, _id, params) {
      const { schema, execute, subscribe, contextFactory, parse } = yoga.getEnveloped({ ...ctx, params });
      const [document, contextValue] = [parse(params.query), await contextFactory()];
      return { schema, document, contextValue, variableValues: params.variables, rootValue: { execute, subscribe } };
    },
    ...hooks,
  };
  serveGraphQLWs(resumable(options, resume), sockets);
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
  });
  return { url, client, pubSub, started, sockets };
}

/** A broker, and an application on it that clients reach through `proxy`. */
export async function setUpApi(field, { settings = {}, token, publisherToken = token, ...options } = {}) {
  const database = newDatabase();
  const server = await startBroker({ ...database, ...settings });
  const started = new Inbox();
  const startOne = (itsField = field) => startApi(connect(server.url, { token }), itsField, { ...options, started });
  const api = await startOne();
  const proxy = await startProxy(api.url);
  const direct = connect(server.url, { token: publisherToken });
  const { publish } = direct.createPubSub();
  return {
    server,
    api,
    proxy,
    started,
    direct,
    publish,
    /** Gives the ids. */
    publishAll: (topic, payloads) => Promise.all(payloads.map(async (payload) => (await publish(topic, payload)).id)),
    connect: (clientOptions = {}) => webSocketClient(proxy.url, { ...KEEP_RETRYING, ...clientOptions }),
    stored: () => storedPositions(database),
    /** Waits until some resume record has reached this id. */
    untilStored: (id: string) =>
      eventually(async () => Math.max(...(await storedPositions(database)))).toBeGreaterThanOrEqual(Number(id)),
    /** Cuts the clients off, runs `meanwhile`, and sends them to an application that shares only the broker. */
    async failOver(meanwhile = async () => {}, itsField = field) {
      const refusing = await startOwnServer((_, response) => response.writeHead(503).end());
      proxy.retarget(refusing.url);
      proxy.cut();
      await meanwhile();
      const other = await startOne(itsField);
      proxy.retarget(other.url);
      return other;
    },
  };
}

/** The id in each resume record. */
export const storedPositions = (database) => readNumbers(database, "SELECT position FROM bookmarks");

/** Each once, in the order of first arrival, once `last` has come. */
export async function distinctThrough(inbox, last) {
  return [...new Set(await inbox.until((items) => items.includes(last)))];
}
