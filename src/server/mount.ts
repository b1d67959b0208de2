import type { IncomingMessage, Server as NodeServer, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { Routes } from "./routes.js";

/**
 * Puts routes in front of whatever a server has, or is later given, and returns a function that takes them off.
 * A listener of our own would not do: the server's other listeners would answer the same requests.
 */
export function mountOn(server: NodeServer, routes: Routes): () => void {
  const { emit } = server;
  let isMounted = true;
  // Node emits "upgrade" only while something listens for it.
  const closeUnclaimed = (_: IncomingMessage, socket: Duplex): void => {
    if (server.listeners("upgrade").every((listener) => PLACEHOLDERS.has(listener))) socket.destroy();
  };
  PLACEHOLDERS.add(closeUnclaimed);
  server.on("upgrade", closeUnclaimed);

  server.emit = ((event: string, ...args: unknown[]): boolean => {
    const request = args[0] as IncomingMessage;
    if (!isMounted || (event !== "request" && event !== "upgrade") || !routes.has(request)) {
      return Reflect.apply(emit, server, [event, ...args]);
    }
    if (event === "request") routes.handle(request, args[1] as ServerResponse);
    else routes.upgrade(request, args[1] as Duplex, args[2] as Buffer);
    return true;
  }) as NodeServer["emit"];

  return () => {
    isMounted = false;
    server.off("upgrade", closeUnclaimed);
  };
}

const PLACEHOLDERS = new WeakSet<object>();
