import { setTimeout as sleep } from "node:timers/promises";
import WebSocket from "ws";
import type { Interruption } from "../history.js";
import type { Stage } from "./actor.js";
import { bearer, TIMEOUT_MS } from "./connections.js";

const MESSAGE_TYPES = {
  "graphql-transport-ws": { subscribe: "subscribe", result: "next", unsubscribe: "complete" },
  "graphql-ws": { subscribe: "start", result: "data", unsubscribe: "stop" },
};
const HEARTBEAT_MS = 500;
const MOST_MESSAGES_PER_START = 80;

export type Protocol = keyof typeof MESSAGE_TYPES;

/**
 * Subscribes as Python's gql and other clients do: its operation ids are counted, and its pongs have no payload. Now and
 * then it restarts, and keeps nothing but `request`. `take` gives the number of new messages in a result. If repeats
 * counted too, it could restart for ever within one replay, before it has confirmed any.
 */
export async function countingClient<Data>(
  stage: Stage,
  protocol: Protocol,
  request: object,
  take: (data: Data) => number,
): Promise<void> {
  const { name: reader, random, record, signal } = stage;
  let after: Interruption | undefined;
  let operations = 0;
  // The first restart comes early, so that the shortest run has one.
  let messagesLeft = 2;
  while (!signal.aborted) {
    await connectOnce<Data>(stage, protocol, {
      subscribing() {
        if (after !== undefined) record({ type: "back", reader, after });
        after = "lost connection";
        return { id: String(++operations), payload: request };
      },
      take(data) {
        messagesLeft -= take(data);
        return messagesLeft > 0;
      },
    });
    if (messagesLeft > 0) {
      await sleep(random.between(100, 700));
    } else {
      after = "restart";
      operations = 0;
      messagesLeft = random.between(1, MOST_MESSAGES_PER_START);
      await stage.nextKeptMessage();
    }
  }
}

interface Subscriber<Data> {
  subscribing(): { id: string; payload: object };
  /** False to stop. */
  take(data: Data): boolean;
}

/** Resolves when the connection is lost, or the subscriber stops. Rejects if the subscription ends. */
function connectOnce<Data>(
  { url, token, random, signal }: Stage,
  protocol: Protocol,
  subscriber: Subscriber<Data>,
): Promise<void> {
  const types = MESSAGE_TYPES[protocol];
  const socket = new WebSocket(`${url.replace("http", "ws")}/graphql`, protocol);
  const send = (message: object): void => socket.send(JSON.stringify(message));
  const terminate = (): void => socket.terminate();
  const silence = setTimeout(terminate, TIMEOUT_MS);
  const heartbeat = setInterval(() => {
    if (socket.readyState !== socket.OPEN) return;
    socket.ping();
    // The newer protocol allows a pong that nobody asked for, and the broker must not take it for a confirmation.
    if (protocol === "graphql-transport-ws") send({ type: "pong" });
  }, HEARTBEAT_MS);
  signal.addEventListener("abort", terminate);
  let id: string | undefined;

  return new Promise((resolve, reject) => {
    const leave = (): void => {
      clearTimeout(silence);
      clearInterval(heartbeat);
      signal.removeEventListener("abort", terminate);
      socket.removeAllListeners("message").removeAllListeners("pong");
      resolve();
    };
    /** As a program that crashes, or one that unsubscribes first. Either way, ws answers no later ping. */
    const stop = (): void => {
      if (random.oneIn(2)) {
        terminate();
      } else {
        send({ type: types.unsubscribe, id });
        socket.close(1000);
      }
      leave();
    };
    socket.on("open", () => send({ type: "connection_init", payload: bearer(token) }));
    socket.on("pong", () => silence.refresh());
    socket.on("error", () => undefined);
    socket.on("close", leave);
    socket.on("message", (text) => {
      const { type, payload } = JSON.parse(String(text));
      if (type === "connection_ack") {
        const operation = subscriber.subscribing();
        id = operation.id;
        send({ type: types.subscribe, ...operation });
      } else if (type === "ping") {
        send({ type: "pong" });
      } else if (type === types.result && payload.errors === undefined) {
        if (!subscriber.take(payload.data)) stop();
      } else if (type === "connection_error" && payload.extensions?.code === "UNAVAILABLE") {
        // The older protocol says so before it closes the socket.
      } else if (type !== "ka") {
        reject(new Error(`It was sent ${text}`));
      }
    });
  });
}
