import { createHash } from "node:crypto";
import { parse } from "graphql";
import { createClient } from "graphql-ws";
import { describe, expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { startBroker } from "../support/broker.js";
import { toWebSocketUrl } from "../support/clients.js";
import { rawSocket } from "../support/transports/raw-socket.js";

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");
const HASH_ONLY = { extensions: { persistedQuery: { version: 1, sha256Hash: sha256("{ head }") } } };
const NOT_SUPPORTED = { message: "PersistedQueryNotSupported", extensions: { code: "BAD_USER_INPUT" } };
const HEAD = parse("{ head }");
const SUBSCRIBE = parse('subscription { messages(topics: ["t"], lastMessageId: "0") { id } }');

const firstOf = (observable) =>
  new Promise((resolve, reject) => {
    const subscription = observable.subscribe({ next: resolve, error: reject });
    onTestFinished(() => subscription.unsubscribe());
  });

describe.each([
  [3, "apollo-client-3", "/index.js"],
  [4, "@apollo/client", ""],
])("the persisted-queries link of Apollo Client %i", (_, name, file) => {
  const load = (path: string) => import(`${name}/${path}${file}`);

  async function apolloOver(link, options = {}) {
    const { ApolloClient, InMemoryCache } = await load("core");
    const { createPersistedQueryLink } = await load("link/persisted-queries");
    const persisted = createPersistedQueryLink({ sha256, ...options });
    return new ApolloClient({ link: persisted.concat(link), cache: new InMemoryCache() });
  }

  async function overHttp(options = {}) {
    const { url, http } = await startBroker();
    const { HttpLink } = await load("core");
    const sent = [];
    const recordingFetch = (target, init) => {
      sent.push(`${init.method} ${JSON.parse(init.body ?? "{}").query ? "text" : "hash"}`);
      return fetch(target, init);
    };
    const apollo = await apolloOver(new HttpLink({ uri: `${url}/graphql`, fetch: recordingFetch }), options);
    return { http, apollo, sent };
  }

  test.each(["POST", "GET"])("falls back from a hash sent by %s, and sends no more hashes", async (method) => {
    const { http, apollo, sent } = await overHttp({ useGETForHashedQueries: method === "GET" });
    const head = await http.publish({ topic: "t" });
    const query = () => apollo.query({ query: HEAD, fetchPolicy: "no-cache" });
    expect([await query(), await query()]).toMatchObject([{ data: { head } }, { data: { head } }]);
    expect(sent).toEqual([`${method} hash`, "POST text", "POST text"]);
  });

  test("publishes once", async () => {
    const { http, apollo, sent } = await overHttp();
    const { data } = await apollo.mutate({ mutation: parse('mutation { publish(input: { topic: "t" }) { id } }') });
    expect(await http.run('{ history(topics: ["t"]) { messages { id } } }')).toEqual({
      messages: [{ id: data.publish.id }],
    });
    expect(sent).toEqual(["POST hash", "POST text"]);
  });

  test("falls back for a multipart subscription", async () => {
    const { http, apollo, sent } = await overHttp();
    const id = await http.publish({ topic: "t" });
    expect(await firstOf(apollo.subscribe({ query: SUBSCRIBE }))).toMatchObject({ data: { messages: { id } } });
    expect(sent).toEqual(["POST hash", "POST text"]);
  });

  test("works over WebSocket, where it sends the text beside the hash", async () => {
    const { url, http } = await startBroker();
    const { GraphQLWsLink } = await load("link/subscriptions");
    const client = createClient({ url: toWebSocketUrl(url), webSocketImpl: WebSocket, retryAttempts: 0 });
    onTestFinished(() => client.dispose());
    const apollo = await apolloOver(new GraphQLWsLink(client));
    const id = await http.publish({ topic: "t" });
    expect(await firstOf(apollo.subscribe({ query: SUBSCRIBE }))).toMatchObject({ data: { messages: { id } } });
  });
});

test.each([
  ["graphql-transport-ws", "subscribe"],
  ["graphql-ws", "start"],
])("on a %s socket, a hash alone is refused and the socket stays open", async (protocol, type) => {
  const { url } = await startBroker();
  const { send, frames, nextValue } = await rawSocket(url, { protocols: [protocol] });
  if (protocol === "graphql-ws") expect(await frames.next()).toEqual({ type: "ka" });
  send({ id: "1", type, payload: HASH_ONLY });
  const refusal = await frames.next();
  expect({ ...refusal, payload: [refusal.payload].flat() }).toMatchObject({
    id: "1",
    type: "error",
    payload: [NOT_SUPPORTED],
  });
  send({ id: "2", type, payload: { ...HASH_ONLY, query: "{ __typename }" } });
  expect(await nextValue()).toBe("Query");
});

test("a client that takes only server-sent events gets the refusal as one", async () => {
  const { url } = await startBroker();
  const search = new URLSearchParams({ extensions: JSON.stringify(HASH_ONLY.extensions) });
  const response = await fetch(`${url}/graphql?${search}`, { headers: { accept: "text/event-stream" } });
  const [, data] = /^event: next\ndata: (.*)$/m.exec(await response.text());
  expect(JSON.parse(data)).toMatchObject({ errors: [NOT_SUPPORTED] });
});
