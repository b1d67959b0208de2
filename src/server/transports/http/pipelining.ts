import type { IncomingMessage, ServerResponse } from "node:http";
import { type Limits, limitExceeded } from "../../../model/limits.js";

const waitingBySocket = new WeakMap<object, number>();

/**
 * Waits until the requests before this one on its connection have been answered, and for ever if that closes first.
 * Node would run all that a client pipelines at once, and keep their answers until the client reads them.
 */
export async function afterEarlierRequests(
  { socket }: IncomingMessage,
  response: ServerResponse,
  limits: Limits,
): Promise<void> {
  const waiting = waitingBySocket.get(socket) ?? 0;
  // Node stops reading a socket only when unsent responses pile up, which these refusals bring about.
  if (waiting >= limits.maxOperations) {
    const finding = `The connection has ${waiting} pipelined requests waiting`;
    throw limitExceeded(limits, "maxOperations", finding, "Read some answers before sending more.");
  }
  waitingBySocket.set(socket, waiting + 1);
  await new Promise((resolve) => response.once("socket", resolve));
  waitingBySocket.set(socket, (waitingBySocket.get(socket) as number) - 1);
}
