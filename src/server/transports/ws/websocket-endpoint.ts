import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { CloseCode } from "graphql-ws";
import { WebSocketServer } from "ws";
import type { Limits } from "../../../model/limits.js";
import { OVERSIZE_FACTOR } from "../../session/channel.js";
import type { Connections } from "../../session/connections.js";
import { chooseProtocol } from "../../session/subprotocols.js";
import { WebSocketChannel } from "./websocket-channel.js";

export type Upgrade = (request: IncomingMessage, socket: Duplex, head: Buffer) => void;

/** Accepts WebSockets, and opens one of `connections` on each. */
export function webSocketEndpoint(connections: Connections, { maxRequestBytes }: Limits): Upgrade {
  const upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    handleProtocols: chooseProtocol,
    maxPayload: Math.min(maxRequestBytes * OVERSIZE_FACTOR, 2 ** 31 - 1),
    // Frames are written beside ws, which is safe only while it writes its own at once and whole.
    perMessageDeflate: false,
    // Pongs to a peer that sends pings and never reads would pile up.
    autoPong: false,
  });
  return (request, socket, head) =>
    upgrader.handleUpgrade(request, socket, head, (webSocket) => {
      const channel = new WebSocketChannel(webSocket, socket);
      connections.open(channel, request);
      if (webSocket.protocol === "") channel.close(CloseCode.SubprotocolNotAcceptable, "Subprotocol not acceptable");
    });
}
