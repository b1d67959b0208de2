import { once } from "node:events";
import { onTestFinished } from "vitest";
import WebSocket from "ws";
import { toWebSocketUrl } from "../clients.js";
import { Inbox } from "../inbox.js";

/** Clients that send a request as the text given and answer with text, since stock ones would round its numbers. */
export const verbatimClients = {
  async HTTP(url: string) {
    return async (body: string) => {
      const headers = { "content-type": "application/json" };
      return (await fetch(`${url}/graphql`, { method: "POST", headers, body })).text();
    };
  },

  async WebSocket(url: string) {
    const socket = new WebSocket(toWebSocketUrl(url), "graphql-transport-ws");
    onTestFinished(() => socket.terminate());
    const frames = new Inbox<string>();
    socket.on("message", (data) => frames.push(String(data)));
    socket.on("close", (code) => frames.finish({ code }));
    await once(socket, "open");
    socket.send('{"type":"connection_init"}');
    await frames.next();
    let lastId = 0;
    return async (body: string) => {
      const id = String(++lastId);
      socket.send(`{"id":"${id}","type":"subscribe","payload":${body}}`);
      for (;;) {
        const frame = await frames.next();
        const parsed = JSON.parse(frame);
        if (parsed.id !== id) continue;
        if (parsed.type === "error") return JSON.stringify({ errors: parsed.payload });
        return frame.slice(frame.indexOf('"payload":') + '"payload":'.length, -1);
      }
    };
  },
};
