// Loads that would each take many times a small container's memory, if the broker let them.
import { request } from "node:http";
import WebSocket from "ws";

const PUBLISH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";

export const atOnce = (count: number, run) => Promise.all(Array.from({ length: count }, (_, index) => run(index)));

/** A publishBatch of about `bytes`, in messages of `each`. */
export function batchOf(topic: string, bytes: number, each: number) {
  const inputs = Array(Math.floor(bytes / (each + 50))).fill({ topic, payload: { text: "x".repeat(each) } });
  return { query: PUBLISH, variables: { inputs } };
}

export const frameOf = (id: number, payload) => JSON.stringify({ id: String(id), type: "subscribe", payload });

/** Undefined if the broker turned it away. `socket.closed` resolves with the close code. */
export async function openSocket(url: string) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/graphql`, "graphql-transport-ws", {
    // An empty mask spares this process the masking of every flood.
    generateMask: (mask) => mask.fill(0),
  });
  socket.closed = new Promise((resolve) => socket.on("error", () => {}).once("close", resolve));
  socket.once("open", () => socket.send('{"type":"connection_init"}'));
  const acknowledged = new Promise((resolve) => socket.once("message", () => resolve(socket)));
  return Promise.race([acknowledged, socket.closed.then(() => undefined)]);
}

/** Sends all the frames without waiting, and gives how many were answered with data before any close. */
export async function sendOverSocket(url: string, frames: Buffer[]) {
  const socket = await openSocket(url);
  if (socket === undefined) return 0;
  let [answered, ended] = [0, 0];
  socket.on("message", (data) => {
    const { type, payload } = JSON.parse(data);
    if (type === "next" && payload.data) answered++;
    if ((type === "complete" || type === "error") && ++ended === frames.length) socket.terminate();
  });
  for (const frame of frames) socket.send(frame, { binary: false });
  await socket.closed;
  return answered;
}

/** Whether it was answered with data. */
export function post(url: string, body: Buffer) {
  return new Promise<boolean>((resolve) => {
    const options = { method: "POST", agent: false, headers: { "content-type": "application/json" } };
    request(`${url}/graphql`, options, (response) => {
      response.once("data", (start) => resolve(String(start).startsWith('{"data":{')));
      response.on("error", () => resolve(false));
    })
      .on("error", () => resolve(false))
      .end(body);
  });
}
