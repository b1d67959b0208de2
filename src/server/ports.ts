import { once } from "node:events";
import { createServer, IncomingMessage, type Server as NodeServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { BrokerError, messageOf } from "../model/errors.js";
import { checkAccessSettings, checkMayListenOn } from "./access/check-settings.js";
import { maxSockets } from "./memory/socket-memory.js";
import type { ServerSettings } from "./settings.js";
import { readKeyPair } from "./tls.js";
import { explainUnreadableRequests } from "./transports/http/unreadable.js";
import { bindRouter, type Router } from "./transports/zeromq/router.js";

/** Room for thousands of clients that reconnect at once. The system may allow fewer. */
const MAX_PENDING_CONNECTIONS = 8192;

export interface Ports {
  readonly listener: NodeServer;
  readonly router: Router | undefined;
  /** For when no `Server` is going to have them. */
  release(): void;
}

/** Takes every port that the settings name, or none. */
export async function takePorts(settings: ServerSettings): Promise<Ports> {
  const listener = await listen(settings);
  let router: Router | undefined;
  const release = (): void => {
    listener.close();
    router?.close();
  };
  try {
    if (settings.zeromq !== undefined) router = await bindRouter(settings.zeromq, settings);
    return { listener, router, release };
  } catch (error) {
    release();
    throw error;
  }
}

/**
 * Takes the port. Do this before opening the database, so that a port in use leaves the file untouched. Until a
 * `Server` is attached, connections are dropped as if nothing were listening.
 */
export async function listen(settings: ServerSettings): Promise<NodeServer> {
  const { host, port, authTimeout, keepAliveTimeout } = settings;
  checkAccessSettings(settings);
  checkMayListenOn(host, settings);
  const keyPair = readKeyPair(settings);
  const options = {
    IncomingMessage: WebSocketOnlyUpgrades,
    keepAliveTimeout,
    // After a connection's first request, this runs from the first byte of the next, and so spares an idle one.
    headersTimeout: authTimeout,
    connectionsCheckingInterval: Math.ceil(authTimeout / 4),
  };
  const listener = keyPair
    ? createTlsServer({ ...options, ...keyPair, handshakeTimeout: authTimeout })
    : createServer(options);
  listener.maxConnections = maxSockets();
  explainUnreadableRequests(listener, settings);
  listener.on("connection", (socket) => {
    if (listener.listenerCount("request") === 0) socket.destroy();
  });
  try {
    await once(listener.listen(port, host, MAX_PENDING_CONNECTIONS), "listening");
    return listener;
  } catch (cause) {
    const explanation = EXPLANATIONS[(cause as NodeJS.ErrnoException).code ?? ""] ?? messageOf(cause);
    throw new BrokerError("UNAVAILABLE", `Cannot listen on ${host}:${port}: ${explanation}.`, { cause });
  }
}

const EXPLANATIONS: Record<string, string> = {
  EADDRINUSE: "the port is already in use. Stop what is using it, or choose another --port",
  EACCES: "this user may not use that port. Choose another --port",
  EADDRNOTAVAIL: "this machine has no such address. Choose another --host",
  ENOTFOUND: "no address has that name. Choose another --host",
};

/**
 * Java's HTTP client and `curl --http2` offer an upgrade to HTTP/2 with ordinary requests. Node would hand those to
 * the upgrade handler, without their bodies, unless `upgrade` reads false.
 */
class WebSocketOnlyUpgrades extends IncomingMessage {
  declare wantsUpgrade: boolean | null;

  get upgrade(): boolean {
    return this.wantsUpgrade === true && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(value: boolean | null) {
    this.wantsUpgrade = value;
  }
}
