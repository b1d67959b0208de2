// Each way of reaching a broker, with timeouts short enough to notice a fault of a second or two.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient as createStockClient, type Client as StockClient } from "graphql-ws";
import { type Client, type ClientOptions, createClient } from "tailwater/client";
import WebSocket from "ws";
import type { Stage } from "./actor.js";

export const TIMEOUT_MS = 2000;

/** The broker's answer on a connection that a delay or a pause has kept silent for too long. */
export const REQUEST_TIMEOUT = 408;

export const IMPATIENT: ClientOptions = { connectTimeoutMs: TIMEOUT_MS, pongTimeoutMs: 1000, maxRetryWaitMs: 700 };

export function bearer(token: string): { authorization: string } {
  return { authorization: `Bearer ${token}` };
}

export function ourClient({ url, token, signal }: Stage): Client {
  const client = createClient({ url, token, ...IMPATIENT });
  signal.addEventListener("abort", () => client.close());
  return client;
}

/** Set up as docs/guarantees.md advises. `beforeRetry` can keep it away for longer. */
export function stockClient({ url, token, signal, random }: Stage, beforeRetry?: () => unknown): StockClient {
  let socket: WebSocket | undefined;
  let silence: NodeJS.Timeout | undefined;
  const client = createStockClient({
    url: `${url.replace("http", "ws")}/graphql`,
    webSocketImpl: WebSocket,
    connectionParams: bearer(token),
    retryAttempts: Number.POSITIVE_INFINITY,
    shouldRetry: () => !signal.aborted,
    retryWait: async () => {
      await Promise.all([sleep(random.between(100, 700)), beforeRetry?.()]);
    },
    keepAlive: 1000,
    on: {
      opened: (opened) => {
        socket = opened as WebSocket;
      },
      ping: (received) => {
        if (!received) silence = setTimeout(() => client.terminate(), TIMEOUT_MS);
      },
      pong: (received) => received && clearTimeout(silence),
      closed: () => {
        clearTimeout(silence);
        if (socket !== undefined) socket.onmessage = null;
      },
    },
  });
  signal.addEventListener("abort", () => Promise.resolve(client.dispose()).catch(() => undefined));
  return client;
}

export interface Answer<Data> {
  data?: Data | null;
  errors?: readonly { message?: string; extensions?: { code?: unknown } }[];
}

/** Sends one operation. Undefined means that a fault got in the way, and that it may or may not have happened. */
export type Call = <Data>(query: string, variables: Record<string, unknown>) => Promise<Data | undefined>;

export function overHttp({ url, token }: Stage): Call {
  return async <Data>(query: string, variables: object) =>
    dataOf(await post<Answer<Data>>(`${url}/graphql`, { query, variables }, token));
}

export function overSocket(client: StockClient): Call {
  return async <Data>(query: string, variables: Record<string, unknown>) => {
    for await (const answer of client.iterate<Data>({ query, variables })) return dataOf<Data>(answer);
    return undefined;
  };
}

/** Undefined if no whole answer came. */
export async function post<Body>(
  url: string,
  body: unknown,
  token: string,
  timeoutMs = TIMEOUT_MS,
): Promise<Body | undefined> {
  const headers = { "content-type": "application/json", ...bearer(token) };
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const text = await fetch(url, { ...request, signal: AbortSignal.timeout(timeoutMs) })
    .then((response) => (response.status === REQUEST_TIMEOUT ? undefined : response.text()))
    .catch(() => undefined);
  return text === undefined ? undefined : JSON.parse(text);
}

/** A fault excuses UNAVAILABLE, and no other error. */
export function dataOf<Data>(answer: Answer<Data> | undefined): Data | undefined {
  if (answer?.errors === undefined) return answer?.data ?? undefined;
  if (answer.errors.every((error) => error.extensions?.code === "UNAVAILABLE")) return undefined;
  throw new Error(JSON.stringify(answer.errors));
}
