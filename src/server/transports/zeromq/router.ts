import { lookup } from "node:dns/promises";
import { BrokerError, badInput, messageOf, quote } from "../../../model/errors.js";
import { checkMayListenOn } from "../../access/check-settings.js";
import { OVERSIZE_FACTOR } from "../../session/channel.js";
import { type AccessSettings, checksTokens } from "../../settings.js";

/** The most messages that libzmq holds for one peer. It counts them, whatever their size. */
export const SEND_HIGH_WATER_MARK = 256;
const RECEIVE_HIGH_WATER_MARK = 16;
/** How long a closed socket goes on sending its last messages. */
const LINGER_MS = 1000;
/** ZMQ_ROUTER_NOTIFY, which the binding has no name for, and ZMQ_NOTIFY_CONNECT | ZMQ_NOTIFY_DISCONNECT. */
const ROUTER_NOTIFY = 97;
const ON_CONNECT_AND_DISCONNECT = 3;

/** As much of a ROUTER socket as we use. The package is optional, so its own types must not appear in ours. */
export interface Router {
  readonly lastEndpoint: string | null;
  readonly closed: boolean;
  /** A routing id, then the peer's frames. One empty frame says that it has connected or disconnected. */
  receive(): Promise<Buffer[]>;
  /** Never waits. Rejects with the code EAGAIN if that peer's queue is full, or EHOSTUNREACH if it has gone. */
  send(frames: (Buffer | string)[]): Promise<void>;
  close(): void;
}

/** Takes the port. What peers send waits in libzmq until a `ZeroMQEndpoint` reads it. */
export async function bindRouter(address: string, settings: AccessSettings, maxRequestBytes: number): Promise<Router> {
  const { host, port } = parseAddress(address);
  checkMayListenOn(host, settings, "--zeromq");
  const zeromq = await import("zeromq").catch((cause: unknown) => {
    throw cannotLoad(cause);
  });
  const router = new zeromq.Router({
    // Without it, a message for a peer whose queue is full is dropped without a word.
    mandatory: true,
    // The socket allows one send at a time, so one that waited for a stalled peer would hold up all the others.
    sendTimeout: 0,
    sendHighWaterMark: SEND_HIGH_WATER_MARK,
    receiveHighWaterMark: RECEIVE_HIGH_WATER_MARK,
    maxMessageSize: maxRequestBytes * OVERSIZE_FACTOR,
    // Routing ids are easy to guess, so among users one must not be able to take another's.
    handover: !checksTokens(settings),
    // A ROUTER cannot hang up, so only the system can free the connection of a peer whose machine has gone.
    tcpKeepalive: 1,
    tcpKeepaliveIdle: 60,
    backlog: 1024,
    linger: LINGER_MS,
  });
  try {
    askForNotices(router);
    // libzmq would take a host's name for that of an interface.
    const found = await lookup(host, { verbatim: false });
    router.ipv6 = found.family === 6;
    await router.bind(`tcp://${router.ipv6 ? `[${found.address}]` : found.address}:${port || "*"}`);
    return router;
  } catch (cause) {
    router.close();
    if (cause instanceof BrokerError) throw cause;
    const message = `Cannot serve ZeroMQ on ${address}: ${messageOf(cause)}. Choose another --zeromq.`;
    throw new BrokerError("UNAVAILABLE", message, { cause });
  }
}

/** Without them, a peer that came back under its old routing id would inherit a session that has lost messages. */
function askForNotices(router: object): void {
  try {
    const socket = router as { setInt32Option(option: number, value: number): void };
    socket.setInt32Option(ROUTER_NOTIFY, ON_CONNECT_AND_DISCONNECT);
  } catch (cause) {
    const message = "--zeromq needs libzmq's draft API. Install the package zeromq again, without zmq_draft=false.";
    throw new BrokerError("UNAVAILABLE", message, { cause });
  }
}

function cannotLoad(cause: unknown): BrokerError {
  const message =
    (cause as NodeJS.ErrnoException).code === "ERR_MODULE_NOT_FOUND"
      ? 'The package zeromq is not installed, and --zeromq needs it. Run "npm install zeromq" beside tailwater.'
      : `The package zeromq did not load, and --zeromq needs it. Install it again. It said: ${messageOf(cause)}`;
  return new BrokerError("UNAVAILABLE", message, { cause });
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
