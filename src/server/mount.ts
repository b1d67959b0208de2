import type { IncomingMessage, Server as NodeServer, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import { Server as TlsServer } from "node:tls";
import { pathOf, type Routes } from "./routes.js";

/** Node emits "upgrade" only while something listens for it. */
const placeholder = (): void => undefined;
const WRAPPED = new WeakSet<NodeServer>();

/**
 * Puts routes in front of whatever a server has, or is later given, and returns a function that takes them off.
 * A listener of our own would not do: the server's other listeners would answer the same requests.
 */
export function mountOn(server: NodeServer, routes: Routes): () => void {
  const { emit } = server;
  // Where there are several mounts, the first is the last to see an event.
  const isInnermost = !WRAPPED.has(server);
  let isMounted = true;
  WRAPPED.add(server);

  server.on("upgrade", placeholder);
  server.emit = ((event: string, ...args: unknown[]): boolean => {
    const [request, socket, head] = args as [IncomingMessage, Duplex, Buffer];
    const isOurs = (event === "request" || event === "upgrade") && isMounted && routes.paths.has(pathOf(request));
    // With no listener of its own, the server would have treated an upgrade as a plain request.
    const isUnheard =
      event === "upgrade" && isInnermost && server.listeners(event).every((each) => each === placeholder);
    if (!isOurs && !isUnheard) return Reflect.apply(emit, server, [event, ...args]);

    if (event === "request") routes.handle(request, args[1] as ServerResponse);
    else if (isOurs && request.headers.upgrade?.toLowerCase() === "websocket") routes.upgrade(request, socket, head);
    else serveAsPlainRequest(server, request, socket, head);
    return true;
  }) as NodeServer["emit"];

  return () => {
    isMounted = false;
    server.off("upgrade", placeholder);
  };
}

/** Hands the connection back to the server without its offer to upgrade, such as Java's HTTP client makes by default. */
function serveAsPlainRequest(server: NodeServer, request: IncomingMessage, socket: Duplex, head: Buffer): void {
  const { method, url, httpVersion, rawHeaders } = request;
  const headers = rawHeaders.flatMap((name, index) =>
    index % 2 === 0 && name.toLowerCase() !== "upgrade" ? [`${name}: ${rawHeaders[index + 1]}\r\n`] : [],
  );
  socket.unshift(
    Buffer.concat([Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headers.join("")}\r\n`, "latin1"), head]),
  );
  server.emit(server instanceof TlsServer ? "secureConnection" : "connection", socket);
}
