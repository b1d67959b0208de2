import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { type AddressInfo, createServer, isIPv6, type Socket } from "node:net";
import { BrokerError, badInput, messageOf, quote } from "../../../model/errors.js";
import { checkMayListenOn } from "../../access/check-settings.js";
import { maxSockets } from "../../memory/socket-memory.js";
import type { AccessSettings } from "../../settings.js";

const MAX_PENDING_CONNECTIONS = 1024;

/** A TCP port that is a ROUTER socket to its peers. */
export interface Router {
  /** Such as `tcp://127.0.0.1:4001`. */
  readonly address: string;
  readonly isClosed: boolean;
  /** Until this is called, connections are dropped, and their sockets try again. */
  serve(accept: (socket: Socket) => void, report: (error: unknown) => void): void;
  /** Takes no more connections. */
  close(): void;
}

/** Takes the port. */
export async function bindRouter(address: string, settings: AccessSettings): Promise<Router> {
  const { host, port } = parseAddress(address);
  checkMayListenOn(host, settings, "--zeromq");
  let onConnection = (socket: Socket): void => void socket.destroy();
  // The broker hangs up on a peer that has, once it has read all that the peer sent.
  const listener = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
    onConnection(socket.on("error", () => socket.destroy()));
  });
  listener.maxConnections = maxSockets();
  try {
    // IPv4 first, since ZeroMQ's sockets use nothing else unless they are told to.
    const found = await lookup(host, { verbatim: false });
    await once(listener.listen(port, found.address, MAX_PENDING_CONNECTIONS), "listening");
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code === "EADDRINUSE" ? "Address already in use" : messageOf(cause);
    const message = `Cannot serve ZeroMQ on ${address}: ${reason}. Choose another --zeromq.`;
    throw new BrokerError("UNAVAILABLE", message, { cause });
  }
  const bound = listener.address() as AddressInfo;
  return {
    address: `tcp://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    get isClosed() {
      return !listener.listening;
    },
    serve(accept, report) {
      onConnection = accept;
      listener.on("error", report);
    },
    close: () => void listener.close(),
  };
}

/** Reads `tcp://HOST:PORT`. As in ZeroMQ, `*` is every interface, or any free port. */
export function parseAddress(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] =
    /^tcp:\/\/(?:\[([\da-f:.]+)\]|([\w.-]+|\*)):(\d{1,5}|\*)\/?$/i.exec(text.trim()) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || Number(port) > 65_535) {
    throw badInput(`--zeromq ${quote(text)} is not a TCP address. Write one such as tcp://127.0.0.1:4001.`);
  }
  return { host: host === "*" ? "0.0.0.0" : host, port: port === "*" ? 0 : Number(port) };
}
