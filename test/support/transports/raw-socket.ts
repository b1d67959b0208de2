import { once } from "node:events";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import { toWebSocketUrl } from "../clients.js";
import { Inbox } from "../inbox.js";

/** A WebSocket that speaks graphql-transport-ws by hand, and answers no protocol ping unless told to. */
export async function rawSocket(url: string, { init = true, protocols = ["graphql-transport-ws"], ...options } = {}) {
  const socket = new WebSocket(toWebSocketUrl(url), protocols, options);
  onTestFinished(() => socket.terminate());
  /** Everything but the server's pings, which are in `pings`. */
  const frames = new Inbox();
  const pings = new Inbox();
  socket.on("message", (data) => {
    const frame = JSON.parse(String(data));
    (frame.type === "ping" ? pings : frames).push(frame);
  });
  const closed = new Promise<number>((resolve) => {
    socket.on("close", (code) => {
      for (const inbox of [frames, pings]) inbox.finish({ closedWith: code });
      resolve(code);
    });
  });
  socket.on("error", () => {});
  await once(socket, "open");

  const send = (frame) => socket.send(JSON.stringify(frame));
  if (init) {
    send({ type: "connection_init" });
    await frames.next();
  }
  return {
    socket,
    frames,
    pings,
    /** Gives the close code. */
    closed,
    send,
    start: (id: string, query: string, variables = {}) =>
      send({ id, type: "subscribe", payload: { query, variables } }),
    /** The root field's value in the next frame. */
    nextValue: async () => Object.values((await frames.next()).payload.data)[0],
    /** Resolves once the server has read all that was sent. No other frame may be waiting. */
    async roundTrip() {
      send({ type: "ping" });
      const frame = await frames.next();
      if (frame.type !== "pong") throw new Error(`Expected a pong, and got ${JSON.stringify(frame)}`);
    },
  };
}
