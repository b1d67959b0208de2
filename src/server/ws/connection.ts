import { isUtf8 } from "node:buffer";
import type { Duplex } from "node:stream";
import { CloseCode, type Message, MessageType, type Server as ProtocolServer } from "graphql-ws";
import { WebSocket } from "ws";
import { parseJson } from "../../model/json-parse.js";
import { requestTooLarge } from "../request-size.js";
import type { Services } from "../services.js";
import { Confirmations } from "./confirmations.js";
import { type Dialect, dialectOf } from "./dialects.js";
import { findOperationId } from "./operation-id.js";
import { Operations } from "./operations.js";
import { Outbox } from "./outbox.js";

const NORMAL_CLOSURE = 1000;
/** The older client gives up on a socket that has sent one keep-alive and then none for 30 s. */
const LONGEST_KEEP_ALIVE_MS = 25_000;
/** graphql-ws clients retry after this code. */
const GOING_AWAY = 1001;
const MESSAGE_TOO_BIG = 1009;
/** With this much input waiting, the socket is no longer read, and TCP slows the client down. */
const MAX_BACKLOG_BYTES = 256 * 1024;
/** A silent peer is dropped after this many heartbeats. One that is slow to read gets longer, as ours wait in line. */
const SILENT_BEATS = { idle: 2, backedUp: 10 };
/** How long a stop waits for the client to confirm its last results. */
const LAST_PONG_WAIT_MS = 1000;

interface Incoming {
  message: Message;
  bytes: number;
}

/**
 * One socket. graphql-ws keeps the handshake, pings and protocol errors. Operations are run here,
 * because it would serialise each result for each subscriber and cannot tell a `complete` from a lost link.
 */
export class Connection {
  readonly closed: Promise<void>;
  readonly #confirmations = new Confirmations();
  readonly #dialect: Dialect;
  readonly #outbox: Outbox;
  readonly #operations: Operations;
  /** Messages that must wait their turn: behind the handshake, or until there is room for more work. */
  readonly #backlog: Incoming[] = [];
  #backlogBytes = 0;
  #toProtocol: ((message: string) => Promise<void>) | undefined;
  #handshake: "awaited" | "under way" | "done" = "awaited";
  #unansweredPing: Buffer | undefined;
  #silentBeats = 0;
  #stopping: { waitsForPong: boolean } | undefined;

  constructor(
    private readonly services: Services,
    protocol: ProtocolServer<undefined>,
    private readonly webSocket: WebSocket,
    socket: Duplex,
  ) {
    const spoken = dialectOf(webSocket.protocol);
    this.#dialect = spoken.dialect;
    this.#outbox = new Outbox(socket, {
      isOpen: () => webSocket.readyState === WebSocket.OPEN,
      trailer: () => this.#confirmations.takePing(),
      onRoom: () => this.#proceed(),
    });
    this.#operations = new Operations(services, this.#dialect, this.#outbox, this.#confirmations);
    const protocolClosed = protocol.opened(
      {
        protocol: spoken.protocol,
        send: (text) => this.#outbox.send(text),
        close: (code, reason) => this.#close(code, reason),
        onMessage: (listener) => {
          this.#toProtocol = listener;
        },
      },
      undefined,
    );

    const heardFrom = (): void => {
      this.#silentBeats = 0;
    };
    socket.on("data", heardFrom);
    webSocket.on("message", (data, isBinary) => this.#receive(data as Buffer, isBinary));
    webSocket.on("ping", (data) => {
      this.#unansweredPing = data;
      if (this.#outbox.hasRoom) this.#proceed();
    });
    // A malformed frame or a reset. ws closes the socket, and the fault is the peer's.
    webSocket.on("error", () => this.#operations.pause());
    this.closed = new Promise((resolve) => {
      webSocket.once("close", (code, reason) => {
        this.#operations.disconnect();
        this.#outbox.close();
        resolve(protocolClosed(code, String(reason)));
      });
    });
  }

  heartbeat(): void {
    if (this.#silentBeats++ >= (this.#outbox.hasRoom ? SILENT_BEATS.idle : SILENT_BEATS.backedUp)) this.terminate();
    else this.webSocket.ping();
    if (this.#handshake === "done" && this.#outbox.hasRoom) this.#keepAlive();
  }

  /** Answers the writes under way, lets the client confirm what it has, and closes with a code that it retries. */
  async stop(): Promise<void> {
    const stopping = { waitsForPong: true };
    this.#stopping = stopping;
    this.#operations.pause();
    this.#outbox.flushSoon();
    const timer = setTimeout(() => {
      stopping.waitsForPong = false;
      this.#proceed();
    }, LAST_PONG_WAIT_MS);
    await this.closed;
    clearTimeout(timer);
  }

  terminate(): void {
    this.webSocket.terminate();
  }

  #receive(data: Buffer, isBinary: boolean): void {
    const { settings } = this.services.broker;
    if (data.length > settings.maxRequestBytes) {
      this.#refuseOversized(data);
      return;
    }
    let message: Message | "goodbye";
    try {
      // ws checks only text frames, and decoding would put U+FFFD in a payload without a word.
      if (isBinary && !isUtf8(data)) throw new Error("Not UTF-8");
      message = this.#dialect.translate(parseJson(data.toString()));
    } catch {
      this.#close(CloseCode.BadRequest, "Invalid message received");
      return;
    }
    if (message === "goodbye") {
      this.#close(NORMAL_CLOSURE, "Goodbye");
    } else if (message.type === MessageType.ConnectionInit && this.#handshake === "awaited") {
      this.#leaveToProtocol(message);
    } else if (message.type === MessageType.Pong) {
      // This and the next only ever free resources, so they go ahead of whatever is waiting.
      this.#confirmations.pong(message.payload);
      if (this.#confirmations.wantsPing || this.#stopping !== undefined) this.#outbox.flushSoon();
    } else if (message.type === MessageType.Complete && this.#operations.has(message.id)) {
      this.#operations.cancel(message.id);
    } else if (this.#backlog.length === 0 && this.#canHandle) {
      this.#handle(message, data.length);
    } else if (this.#stopping === undefined) {
      this.#backlog.push({ message, bytes: data.length });
      this.#backlogBytes += data.length;
      if (this.#backlogBytes > MAX_BACKLOG_BYTES) this.webSocket.pause();
    }
  }

  get #canHandle(): boolean {
    const isEarly = this.#handshake === "under way" || (this.#handshake === "awaited" && this.#dialect.isLenient);
    return !isEarly && this.#operations.canStart;
  }

  #handle(message: Message, bytes: number): void {
    if (message.type === MessageType.Subscribe && this.#handshake === "done") {
      if (this.#dialect.isLenient) this.#operations.cancel(message.id);
      if (this.#operations.has(message.id)) this.#close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
      else this.#operations.start(message.id, message.payload, bytes);
    } else if (message.type === MessageType.Complete) {
      this.#operations.cancel(message.id);
    } else {
      this.#leaveToProtocol(message);
    }
  }

  async #leaveToProtocol(message: Message): Promise<void> {
    const isInit = message.type === MessageType.ConnectionInit && this.#handshake === "awaited";
    if (isInit) this.#handshake = "under way";
    try {
      await this.#toProtocol?.(JSON.stringify(message));
      if (!isInit) return;
      this.#handshake = "done";
      this.#keepAlive();
    } catch {
      this.#close(CloseCode.BadRequest, `Unexpected ${message.type} message`);
    }
  }

  #keepAlive(): void {
    const { keepAlive } = this.#dialect;
    if (keepAlive !== undefined && this.services.heartbeatMs <= LONGEST_KEEP_ALIVE_MS) this.#outbox.send(keepAlive);
  }

  /** Does whatever was waiting for room, or for work to finish. */
  #proceed(): void {
    if (this.#unansweredPing !== undefined) this.webSocket.pong(this.#unansweredPing);
    this.#unansweredPing = undefined;
    while (this.#backlog.length > 0 && this.#canHandle) {
      const { message, bytes } = this.#backlog.shift() as Incoming;
      this.#backlogBytes -= bytes;
      this.#handle(message, bytes);
    }
    const stopping = this.#stopping;
    if (this.webSocket.isPaused && (this.#backlogBytes <= MAX_BACKLOG_BYTES / 2 || stopping)) this.webSocket.resume();
    if (stopping && this.#operations.isQuiet && (this.#confirmations.isSettled || !stopping.waitsForPong)) {
      this.#close(GOING_AWAY, "The broker is stopping");
    }
  }

  /** Fails that operation alone if its id can be found without parsing it all. */
  #refuseOversized(data: Buffer): void {
    const { broker, executor } = this.services;
    const id = findOperationId(data);
    if (id === undefined || this.#handshake !== "done" || this.#operations.has(id)) {
      this.#close(MESSAGE_TOO_BIG, "The message is over --max-request-bytes");
    } else {
      this.#operations.refuse(id, executor.formatErrors(requestTooLarge(broker.settings)));
    }
  }

  #close(code: number | undefined, reason: string | undefined): void {
    this.#operations.pause();
    this.#outbox.flush();
    this.webSocket.close(code, reason);
  }
}
