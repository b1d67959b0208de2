import { type ClientOptions, createClient } from "graphql-ws";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import { Inbox } from "./inbox.js";

export const toWebSocketUrl = (url: string) => `${url.replace(/^http/, "ws")}/graphql`;

/** The usual calls, on top of a function that sends one operation and gives its whole result. */
function withHelpers(request) {
  /** The value of the operation's one root field. Rejects with the first error, whose code is in `code`. */
  const run = async (query: string, variables = {}) => {
    const { data, errors } = await request(query, variables);
    if (errors) throw Object.assign(new Error(errors[0].message), errors[0].extensions);
    return Object.values(data)[0];
  };
  return {
    request,
    run,
    /** Gives the message's id. */
    publish: async (input) =>
      (await run("mutation ($input: PublishInput!) { publish(input: $input) { id } }", { input })).id,
    /** Gives the messages' ids, in as many batches as it takes. */
    async publishAll(inputs) {
      const ids: string[] = [];
      for (let from = 0; from < inputs.length; from += 1000) {
        const results = await run("mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }", {
          inputs: inputs.slice(from, from + 1000),
        });
        ids.push(...results.map(({ id }) => id));
      }
      return ids;
    },
  };
}

export function httpClient(url: string, init: RequestInit = {}) {
  return withHelpers(async (query: string, variables = {}) => {
    const response = await fetch(`${url}/graphql`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ query, variables }),
      ...init,
    });
    return response.json();
  });
}

/** The stock graphql-ws client, on one socket that stays open until the test ends. It does not retry unless told. */
export function webSocketClient(url: string, options: Partial<ClientOptions> = {}) {
  const client = createClient({
    url: toWebSocketUrl(url),
    webSocketImpl: WebSocket,
    lazy: false,
    onNonLazyError: () => {},
    retryAttempts: 0,
    ...options,
  });
  const close = () => Promise.resolve(client.dispose()).catch(() => {});
  onTestFinished(close);

  const request = (query: string, variables = {}) =>
    new Promise((resolve, reject) => {
      client.subscribe(
        { query, variables },
        {
          next: resolve,
          error: (errors) => (Array.isArray(errors) ? resolve({ errors }) : reject(errors)),
          complete() {},
        },
      );
    });

  /** An inbox of the root field's values, with `stop` to unsubscribe. */
  const subscribe = (query: string, variables = {}) => {
    const inbox = new Inbox();
    const stop = client.subscribe(
      { query, variables },
      {
        next: ({ data, errors }) => (errors ? inbox.finish(errors) : inbox.push(Object.values(data)[0])),
        error: (errors) => inbox.finish(errors),
        complete: () => inbox.finish(),
      },
    );
    return Object.assign(inbox, { stop });
  };

  return { ...withHelpers(request), subscribe, close, client };
}

/** Settings under which a stock client keeps trying, and quickly. */
export const KEEP_RETRYING: Partial<ClientOptions> = {
  retryAttempts: Number.POSITIVE_INFINITY,
  shouldRetry: () => true,
  retryWait: () => new Promise((resolve) => setTimeout(resolve, 20)),
};
