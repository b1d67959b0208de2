import { createClient, GRAPHQL_TRANSPORT_WS_PROTOCOL, type Message } from "graphql-ws";
import { openSocket } from "#socket";
import { messageOf } from "../../model/errors.js";
import { deferred } from "../waiting.js";
import type { PlatformSocket } from "./socket.js";

export type Token = string | (() => string | undefined | Promise<string | undefined>);

export interface BrokerSocketOptions {
  url: string;
  token: Token | undefined;
  connectTimeoutMs: number;
  pongTimeoutMs: number;
}

export interface SocketEnd {
  /** The cause, worded to follow a colon in an error message. */
  why: string;
  closeCode?: number;
  closeReason?: string;
  cause?: unknown;
}

export interface SocketEvents {
  connected(): void;
  message(message: Message): void;
  /** Comes once, unless the socket is closed from this side first. */
  ended(end: SocketEnd): void;
}

const NORMAL_CLOSURE = 1000;
const CLOSE_WAIT_MS = 1000;
/** More than one, since after a pause of the whole process timers run before the socket is read. */
const CHECKS_PER_PONG = 2;
const READY_STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };

/**
 * One socket, from its handshake to its end. graphql-ws does the handshake, answers pings and validates messages.
 * Operations are written straight to the socket, because graphql-ws would round their numbers and send them again
 * unasked.
 */
export class BrokerSocket {
  isConnected = false;
  #socket: PlatformSocket | undefined;
  #dispose: (() => unknown) | undefined;
  #timer: ReturnType<typeof setTimeout>;
  #silentChecks = 0;
  #unsentBytes = 0;
  #hasEnded = false;
  readonly #closed = deferred<void>();

  constructor(
    private readonly options: BrokerSocketOptions,
    private readonly events: SocketEvents,
  ) {
    const { connectTimeoutMs } = options;
    this.#timer = setTimeout(() => this.#end({ why: `no answer within ${connectTimeoutMs} ms` }), connectTimeoutMs);
    this.#open().catch((cause: unknown) => this.#end({ why: messageOf(cause), cause }));
  }

  send(frame: string): void {
    this.#socket?.webSocket.send(frame);
  }

  keepProcessAlive(isNeeded: boolean): void {
    this.#socket?.keepProcessAlive(isNeeded);
  }

  async close(): Promise<void> {
    this.#stop();
    if (this.isConnected) {
      this.#socket?.webSocket.close(NORMAL_CLOSURE);
      const timer = setTimeout(this.#closed.resolve, CLOSE_WAIT_MS);
      await this.#closed.promise;
      clearTimeout(timer);
    }
    this.#socket?.terminate();
  }

  async #open(): Promise<void> {
    // Before the socket opens, since the broker allows little time for the handshake.
    const token = await this.#fetchToken();
    if (this.#hasEnded) return;
    const socket = openSocket(this.options.url, GRAPHQL_TRANSPORT_WS_PROTOCOL);
    this.#socket = socket;
    this.#dispose = createClient({
      url: this.options.url,
      webSocketImpl: Object.assign(new Proxy(class {}, { construct: () => socket.webSocket }), READY_STATES),
      connectionParams: token ? { authorization: `Bearer ${token}` } : undefined,
      lazy: false,
      retryAttempts: 0,
      onNonLazyError() {},
      on: {
        connected: () => this.#connected(),
        message: (message) => {
          this.#silentChecks = 0;
          if (!this.#hasEnded) this.events.message(message);
        },
        error: (event) => this.#end(describeError(event)),
        closed: (event) => {
          const { code, reason } = event as { code: number; reason: string };
          this.#closed.resolve();
          this.#end({
            why: `the socket closed with code ${code}${reason && ` (${reason})`}`,
            closeCode: code,
            closeReason: reason,
          });
        },
      },
    }).dispose;
  }

  async #fetchToken(): Promise<string | undefined> {
    const { token } = this.options;
    try {
      return await (typeof token === "function" ? token() : token);
    } catch (cause) {
      throw new Error(`the token function failed (${messageOf(cause)})`, { cause });
    }
  }

  #connected(): void {
    if (this.#hasEnded) return;
    clearTimeout(this.#timer);
    this.#timer = setInterval(() => this.#checkHeartbeat(), this.options.pongTimeoutMs / CHECKS_PER_PONG);
    this.#timer.unref?.();
    this.isConnected = true;
    this.events.connected();
  }

  #checkHeartbeat(): void {
    // A ping waits behind a large upload, so bytes that leave are a sign of life too.
    const unsentBytes = this.#socket?.webSocket.bufferedAmount ?? 0;
    if (unsentBytes < this.#unsentBytes) this.#silentChecks = 0;
    this.#unsentBytes = unsentBytes;
    const checksSincePing = this.#silentChecks++ - 1;
    if (checksSincePing === 0) this.send('{"type":"ping"}');
    if (checksSincePing === CHECKS_PER_PONG) this.#end({ why: `no pong within ${this.options.pongTimeoutMs} ms` });
  }

  #end(end: SocketEnd): void {
    if (this.#hasEnded) return;
    this.#stop();
    this.#socket?.terminate();
    this.events.ended(end);
  }

  #stop(): void {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    // It rejects if the socket never connected.
    Promise.resolve(this.#dispose?.()).catch(() => {});
  }
}

/** Browsers give no cause. Node gives only a code when it has tried several addresses. */
function describeError(event: unknown): SocketEnd {
  const { message, error } = event as { message?: string; error?: { code?: string } };
  return { why: message || error?.code || "the connection failed", cause: error ?? event };
}
