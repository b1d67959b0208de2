// Other people's clients, each used as docs/reference/clients.md advises.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { ApolloClient, ApolloLink, gql, HttpLink, InMemoryCache, ServerError } from "@apollo/client";
import { createClient as createSseClient, NetworkError } from "graphql-sse";
import { SubscriptionClient } from "subscriptions-transport-ws";
import WebSocket from "ws";
import { Dealer } from "zeromq";
import type { Stage } from "./actor.js";
import { type Answer, bearer, dataOf, REQUEST_TIMEOUT, stockClient, TIMEOUT_MS } from "./connections.js";

export interface Subscription<Data> {
  query: string;
  /** Is called again by a client that leaves it to its user to keep a position, and to subscribe again. */
  variables(): Record<string, unknown>;
  take(data: Data): void;
}

/** Subscribes until the stage's signal aborts. Rejects at an error that no fault excuses. */
export type Follow = <Data>(stage: Stage, subscription: Subscription<Data>) => Promise<void>;

export const overGraphQLWs: Follow = async <Data>(stage: Stage, { query, variables, take }: Subscription<Data>) => {
  for await (const { data, errors } of stockClient(stage).iterate<Data>({ query, variables: variables() })) {
    if (errors !== undefined) throw errors;
    take(data as Data);
  }
};

/** It reconnects by itself. It resumes only if the subscription has a `resumeKey`. */
export const overOlderProtocol: Follow = <Data>({ url, token, signal }: Stage, subscription: Subscription<Data>) => {
  const options = { reconnect: true, connectionParams: bearer(token) };
  const client = new SubscriptionClient(`${url.replace("http", "ws")}/graphql`, options, QuietSocket);
  client.onDisconnected(() => Object.assign(client, { reconnecting: false, unsentMessagesQueue: [] }));
  // Its waits otherwise grow to ten seconds, and it has no option for them.
  (client as unknown as { backoff: { setMax(ms: number): void } }).backoff.setMax(700);
  return new Promise((complete, error) => {
    signal.addEventListener("abort", () => {
      // `close` does nothing between two attempts.
      Object.assign(client, { reconnect: false, connect: () => undefined });
      client.close();
      complete();
    });
    client.request({ query: subscription.query, variables: subscription.variables() }).subscribe({
      next: ({ data, errors }) => (errors ? error(errors) : subscription.take(data as Data)),
      error,
      complete,
    });
  });
};

/** subscriptions-transport-ws stops listening to a socket that it gives up, and ws then throws that socket's error. */
class QuietSocket extends WebSocket {
  constructor(url: string, protocol: string) {
    super(url, protocol);
    this.on("error", () => undefined);
  }
}

/** The client of docs/guides/integrations/zeromq.md. It needs a link to the brokers' ZeroMQ ports. */
export const overZeroMQ: Follow = (stage, { query, variables, take }) => {
  const subscribe = { id: randomUUID(), type: "subscribe", payload: { query, variables: variables() } };
  return again(stage, async () => {
    const dealer = new Dealer({ receiveTimeout: TIMEOUT_MS, sendHighWaterMark: 0, linger: 0 });
    const send = (message: object): Promise<void> => dealer.send(JSON.stringify(message));
    try {
      dealer.connect(stage.url.replace("http", "tcp"));
      await send({ type: "connection_init", payload: bearer(stage.token) });
      while (!stage.signal.aborted) {
        const [frame] = await dealer.receive().catch(() => []);
        if (frame === undefined) return;
        const { type, payload, code } = JSON.parse(String(frame));
        if (type === "connection_ack") await send(subscribe);
        else if (type === "ping") await send({ type: "pong", payload });
        else if (type === "next" && payload.errors === undefined) take(payload.data);
        else if (type === "close" && START_AGAIN_CODES.includes(code)) return;
        else throw new Error(`It was sent ${frame}`);
      }
    } finally {
      dealer.close();
    }
  });
};

const START_AGAIN_CODES = [1001, 1006, 1012, 1013];

export const overSse: Follow = (stage, subscription) => {
  const client = createSseClient({ url: `${stage.url}/graphql`, headers: bearer(stage.token), retryAttempts: 0 });
  return streamAgain(stage, subscription, ({ error, ...sink }) =>
    client.subscribe(
      { query: subscription.query, variables: subscription.variables() },
      { ...sink, error: (cause) => error(cause, cause instanceof NetworkError ? cause.response?.status : undefined) },
    ),
  );
};

export const overMultipart: Follow = (stage, subscription) => {
  const link = new HttpLink({ uri: `${stage.url}/graphql`, headers: bearer(stage.token) });
  const client = new ApolloClient({ link, cache: new InMemoryCache() });
  const query = gql(subscription.query);
  return streamAgain(stage, subscription, ({ error, ...sink }) => {
    const stream = ApolloLink.execute(link, { query, variables: subscription.variables() }, { client }).subscribe({
      ...sink,
      error: (cause) => error(cause, ServerError.is(cause) ? cause.statusCode : undefined),
    });
    return () => stream.unsubscribe();
  });
};

interface Sink {
  next(result: object): void;
  /** With the status, if the broker refused the request. */
  error(cause: unknown, status: number | undefined): void;
  complete(): void;
}

/** Opens a new stream over HTTP whenever the last has ended or broken. `open` gives the means to close it. */
function streamAgain<Data>(
  stage: Stage,
  { take }: Subscription<Data>,
  open: (sink: Sink) => () => void,
): Promise<void> {
  let close = (): void => undefined;
  stage.signal.addEventListener("abort", () => close());
  return again(stage, () =>
    new Promise<void>((complete, reject) => {
      const unsubscribe = open({
        next(result) {
          try {
            const data = dataOf(result as Answer<Data>);
            if (data !== undefined) take(data);
          } catch (error) {
            reject(error);
          }
        },
        error: (cause, status) => ([undefined, REQUEST_TIMEOUT, 503].includes(status) ? complete() : reject(cause)),
        complete,
      });
      close = () => {
        unsubscribe();
        complete();
      };
    }).finally(() => close()),
  );
}

async function again({ random, signal }: Stage, session: () => Promise<void>): Promise<void> {
  while (!signal.aborted) {
    await session();
    await sleep(random.between(100, 700));
  }
}
