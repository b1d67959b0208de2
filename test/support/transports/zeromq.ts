import { onTestFinished } from "vitest";
import { Dealer } from "zeromq";
import { webSocketClient } from "../clients.js";
import { Inbox } from "../inbox.js";

/** The setting that makes a broker serve ZeroMQ, on a free port. */
export const WITH_ZEROMQ = { zeromq: "tcp://127.0.0.1:0" };

/** `url` may have any scheme, so that a proxy's or a tap's will do. */
function newDealer(url: string, options = {}) {
  // With no high-water mark a send never waits, and so sends cannot overlap.
  const dealer = new Dealer({ linger: 0, sendHighWaterMark: 0, sendTimeout: 0, reconnectInterval: 20, ...options });
  dealer.connect(`tcp://${new URL(url).host}`);
  return dealer;
}

/** A DEALER that looks like a WebSocket, so that the stock graphql-ws client can speak over it. */
class DealerSocket {
  static CONNECTING = 0;
  static OPEN = 1;
  static CLOSING = 2;
  static CLOSED = 3;
  readyState = DealerSocket.OPEN;

  constructor(url: string) {
    this.dealer = newDealer(url);
    queueMicrotask(async () => {
      this.onopen();
      for await (const [frame] of this.dealer) {
        const { type, code, reason } = JSON.parse(String(frame));
        if (type === "close") this.close(code, reason);
        else this.onmessage?.({ data: String(frame) });
      }
    });
  }

  send(text: string) {
    if (!this.dealer.closed) this.dealer.send(text);
  }

  close(code: number, reason: string) {
    if (this.dealer.closed) return;
    this.readyState = DealerSocket.CLOSED;
    this.dealer.close();
    queueMicrotask(() => this.onclose?.({ code, reason }));
  }
}

/** Like `webSocketClient`, over ZeroMQ. */
export const zeroMQClient = (url: string, options = {}) =>
  webSocketClient(url, { url, webSocketImpl: DealerSocket, ...options });

/** A DEALER that reads only when asked, and so can stall. */
export function rawDealer(url: string, options = {}) {
  const dealer = newDealer(url, options);
  onTestFinished(() => dealer.close());
  const send = (message) => dealer.send(JSON.stringify(message));
  const receive = async () => JSON.parse(String((await dealer.receive()).at(-1)));
  /** The next message that is no ping. Pings are answered. */
  const next = async () => {
    for (;;) {
      const message = await receive();
      if (message.type !== "ping") return message;
      await send({ type: "pong", payload: message.payload });
    }
  };
  return {
    dealer,
    send,
    receive,
    next,
    async init(payload?) {
      await send({ type: "connection_init", payload });
      return next();
    },
    start: (id: string, query: string, variables = {}) =>
      send({ id, type: "subscribe", payload: { query, variables } }),
    /** Reads from now on, into an inbox of what `pick` makes of each message. */
    keepReading(pick = (message) => message) {
      const inbox = new Inbox();
      (async () => {
        for (;;) inbox.push(pick(await next()));
      })().catch((error) => inbox.finish(String(error)));
      return inbox;
    },
  };
}
