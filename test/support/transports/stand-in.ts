import { randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import { toWebSocketUrl } from "../clients.js";
import { Inbox } from "../inbox.js";

/**
 * Stands in for a client in another language, by doing what matters to resuming as that client does. It reconnects at
 * once. `ids` is how it names the operation on each connection: "same", "new" or "counted". `pong` is "bare" or "echo".
 */
export function standIn(url: string, { isOlder = false, ids, pong = "bare" }, request) {
  const results = new Inbox();
  const uuid = randomUUID();
  let socket: WebSocket;
  let pongs = new Inbox();
  let isClosed = false;
  const send = (message) => socket.send(JSON.stringify(message));
  const handlers = {
    connection_ack() {
      const id = { same: uuid, new: randomUUID(), counted: "1" }[ids];
      send({ id, type: isOlder ? "start" : "subscribe", payload: request });
    },
    ping: ({ payload }) => send({ type: "pong", payload: pong === "echo" ? payload : undefined }),
    [isOlder ? "data" : "next"]: ({ payload }) => results.push(Object.values(payload.data)[0]),
    error: ({ payload }) => results.finish(payload),
    complete: ({ id }) => (id === "round trip" ? pongs.push(id) : results.finish()),
  };
  const connect = () => {
    pongs = new Inbox();
    socket = new WebSocket(toWebSocketUrl(url), isOlder ? "graphql-ws" : "graphql-transport-ws")
      .on("open", () => send({ type: "connection_init" }))
      .on("message", (data) => {
        const message = JSON.parse(String(data));
        if (message.id !== "round trip" || message.type === "complete") handlers[message.type]?.(message);
      })
      .on("error", () => {})
      .on("close", () => isClosed || connect());
  };
  connect();
  onTestFinished(() => {
    isClosed = true;
    socket.terminate();
  });
  return {
    results,
    /** Resolves once the broker has had the answers to all pings about the results so far. */
    async settle() {
      // At most two pings follow each other, and each may take two exchanges.
      for (let count = 0; count < 5; count++) {
        send({ id: "round trip", type: isOlder ? "start" : "subscribe", payload: { query: "{ head }" } });
        await pongs.next();
      }
    },
  };
}
