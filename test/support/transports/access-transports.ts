import { HttpLink } from "@apollo/client";
import { EventSource } from "eventsource";
import { createClient as createSseClient } from "graphql-sse";
import { bearer, clientsWith } from "../tokens.js";
import { legacyClient, throughLink, toQuery } from "./transports.js";
import { WITH_ZEROMQ, zeroMQClient } from "./zeromq.js";

const ALL = ["query", "mutation", "subscription"];
const LAZY = { lazy: true, lazyCloseTimeout: 500 };

/**
 * Each way to run an operation under a token, with its real client. `open(url, token)` gives a function that runs one
 * and resolves with its first result. A refused connection becomes a result with the refusal's code.
 */
export const TOKEN_TRANSPORTS = [
  { name: "HTTP POST", runs: ["query", "mutation"], open: (url, token) => clientsWith(url, token).request },
  { name: "HTTP GET", runs: ["query"], open: overGet },
  { name: "graphql-ws", runs: ALL, open: overGraphQLWs },
  { name: "subscriptions-transport-ws", runs: ALL, open: overLegacyWs },
  { name: "graphql-sse", runs: ALL, open: overGraphQLSse },
  { name: "EventSource", runs: ["subscription"], open: overEventSource },
  { name: "Apollo multipart", runs: ["subscription"], open: overMultipart },
  { name: "ZeroMQ", runs: ALL, open: overZeroMQ, settings: WITH_ZEROMQ },
];

/** `start` subscribes the sink, and gives a function that unsubscribes. */
async function firstResult(start, explain = (errors) => ({ errors: [errors].flat() })) {
  let stop: () => void;
  const result = await new Promise((resolve) => {
    stop = start({ next: resolve, error: (error) => resolve(explain(error)), complete() {} });
  });
  stop();
  return result;
}

function overGet(url: string, token) {
  return async (query) => (await fetch(`${url}/graphql?${toQuery({ query })}`, { headers: bearer(token) })).json();
}

function overGraphQLWs(url: string, token) {
  return overStockClient(clientsWith(url, token).connect(LAZY));
}

function overZeroMQ(url: string, token) {
  return overStockClient(zeroMQClient(url, { connectionParams: bearer(token), ...LAZY }));
}

function overStockClient({ client }) {
  const explain = (error) => ({
    errors: Array.isArray(error)
      ? error
      : [{ extensions: { code: error.code === 4403 && error.reason.split(":")[0] } }],
  });
  return (query) => firstResult((sink) => client.subscribe({ query }, sink), explain);
}

function overLegacyWs(url: string, token) {
  let client: ReturnType<typeof legacyClient>;
  const refusal = new Promise((connectionCallback) => {
    client = legacyClient(url, { connectionParams: bearer(token), connectionCallback });
  });
  return async (query) => {
    const error = await refusal;
    return error ? { errors: [error] } : firstResult((sink) => client.request({ query }).subscribe(sink).unsubscribe);
  };
}

/** For the clients that show their user nothing of a refusal's body. */
const watchingFetch = (sink) => async (url, init) => {
  const response = await fetch(url, init);
  if (!response.ok) sink.next(await response.clone().json());
  return response;
};

function overGraphQLSse(url: string, token) {
  const options = { url: `${url}/graphql`, headers: bearer(token), retryAttempts: 0 };
  return (query) =>
    firstResult((sink) => createSseClient({ ...options, fetchFn: watchingFetch(sink) }).subscribe({ query }, sink));
}

function overEventSource(url: string, token) {
  return (query) =>
    firstResult((sink) => {
      const parameters = toQuery({ query, ...(token && { access_token: token }) });
      const source = new EventSource(`${url}/graphql?${parameters}`, { fetch: watchingFetch(sink) });
      source.addEventListener("next", ({ data }) => sink.next(JSON.parse(data)));
      return () => source.close();
    });
}

function overMultipart(url: string, token) {
  const link = new HttpLink({ uri: `${url}/graphql`, headers: bearer(token) });
  return (query) =>
    firstResult(
      (sink) => {
        const subscription = throughLink(link, { query, variables: {} }).subscribe(sink);
        return () => subscription.unsubscribe();
      },
      (error) => JSON.parse(error.bodyText),
    );
}
