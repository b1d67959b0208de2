import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { CloseCode } from "graphql-ws";
import { WebSocketServer } from "ws";
import type { Services } from "../../services.js";
import { OVERSIZE_FACTOR } from "../../session/channel.js";
import { Connections } from "../../session/connections.js";
import { chooseProtocol } from "../../session/subprotocols.js";
import { WebSocketChannel } from "./websocket-channel.js";

/** Accepts WebSockets, and gives each a connection. */
export class WebSocketEndpoint {
  readonly #connections: Connections;
  readonly #upgrader: WebSocketServer;

  constructor(services: Services) {
    this.#connections = new Connections(services);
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
  }

  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.#upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      const channel = new WebSocketChannel(webSocket, socket);
      this.#connections.open(channel, request);
      if (webSocket.protocol === "") channel.close(CloseCode.SubprotocolNotAcceptable, "Subprotocol not acceptable");
    });
  }

  stop(): Promise<void> {
    return this.#connections.stop();
  }

  terminate(): void {
    this.#connections.terminate();
  }
}
