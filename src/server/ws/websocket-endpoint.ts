import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { makeServer } from "graphql-ws";
import { WebSocketServer } from "ws";
import type { Services } from "../services.js";
import { Connection } from "./connection.js";
import { chooseProtocol } from "./dialects.js";

/** A message up to this many times the request limit is received, so that it can fail alone. A larger one cannot. */
const OVERSIZE_FACTOR = 4;

/** Accepts WebSockets, keeps their heartbeat, and closes them at a stop. */
export class WebSocketEndpoint {
  readonly #connections = new Set<Connection>();
  /** `Admission` times the handshake. */
  readonly #protocol = makeServer<undefined>({ connectionInitWaitTimeout: 0 });
  readonly #upgrader: WebSocketServer;
  readonly #heartbeat: NodeJS.Timeout;

  constructor(private readonly services: Services) {
    this.#upgrader = new WebSocketServer({
      noServer: true,
      clientTracking: false,
      handleProtocols: chooseProtocol,
      maxPayload: Math.min(services.broker.settings.maxRequestBytes * OVERSIZE_FACTOR, 2 ** 31 - 1),
      // Frames are written beside ws, which is safe only while it writes its own at once and whole.
      perMessageDeflate: false,
      // Pongs to a peer that sends pings and never reads would pile up.
      autoPong: false,
    });
    this.#heartbeat = setInterval(() => {
      for (const connection of this.#connections) connection.heartbeat();
    }, services.heartbeatMs);
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.#upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      const connection = new Connection(this.services, this.#protocol, webSocket, socket, request);
      this.#connections.add(connection);
      connection.closed.then(() => this.#connections.delete(connection), this.services.report);
    });
  }

  async stop(): Promise<void> {
    clearInterval(this.#heartbeat);
    await Promise.all([...this.#connections].map((connection) => connection.stop()));
  }

  terminate(): void {
    for (const connection of this.#connections) connection.terminate();
  }
}
