import type { IncomingMessage } from "node:http";
import type { GraphQLFormattedError } from "graphql";
import {
  CloseCode,
  type ConnectionInitMessage,
  type Message,
  MessageType,
  type Server as ProtocolServer,
} from "graphql-ws";
import type { BrokerError } from "../../model/errors.js";
import { tokenExpired } from "../access/identity.js";
import type { MemoryReservation } from "../memory-reservation.js";
import { SMALL_REQUEST_BYTES } from "../memory-reservation.js";
import type { Services } from "../services.js";
import type { Channel } from "./channel.js";
import { closeReason, GOING_AWAY, MESSAGE_TOO_BIG, NORMAL_CLOSURE } from "./close-codes.js";
import { Confirmations } from "./confirmations.js";
import { Handshake } from "./handshake.js";
import { findOperationId } from "./operation-id.js";
import { Operations } from "./operations.js";
import { ReceiveQueue } from "./receive-queue.js";
import { SendBuffer } from "./send-buffer.js";
import type { Subprotocol } from "./subprotocols.js";

/** The older client gives up on a socket that has sent one keep-alive and then none for 30 s. */
const LONGEST_KEEP_ALIVE_MS = 25_000;
/** A silent peer is dropped after this many heartbeats. One that is slow to read gets longer, as ours wait in line. */
const SILENT_BEATS = { idle: 2, backedUp: 10 };
/** How long a stop waits for the client to confirm its last results. */
const LAST_PONG_WAIT_MS = 1000;
const EXPIRY_GRACE_MS = 5000;

/**
 * The protocol on one link, of any kind. graphql-ws keeps the handshake, pings and protocol errors. Operations are
 * ours, because it would serialise each result for each subscriber and cannot tell a `complete` from a lost link.
 */
export class Connection {
  readonly closed: Promise<void>;
  readonly #confirmations = new Confirmations();
  readonly #subprotocol: Subprotocol;
  readonly #sendBuffer: SendBuffer;
  readonly #admission: Handshake;
  readonly #receiveQueue: ReceiveQueue;
  /** Once the client has been let in. */
  #operations: Operations | undefined;
  #toProtocol: ((message: string) => Promise<void>) | undefined;
  #handshake: "awaited" | "under way" | "done" | "refused" = "awaited";
  #silentBeats = 0;
  #stopping: { code: number; reason: string; waitsForPong: boolean } | undefined;

  constructor(
    private readonly services: Services,
    protocol: ProtocolServer<undefined>,
    private readonly channel: Channel,
    request: IncomingMessage | undefined,
  ) {
    this.#subprotocol = channel.subprotocol;
    this.#sendBuffer = new SendBuffer(channel, {
      trailer: () => this.#confirmations.takePing(),
      onRoom: () => this.#proceed(),
    });
    this.#admission = new Handshake(
      services,
      { refuse: (code, error) => this.#refuse(code, error), expire: () => this.#expire() },
      request,
    );
    this.#receiveQueue = new ReceiveQueue(services.broker.settings, channel, {
      canHandle: () => this.#canHandle,
      isStopping: () => this.#stopping !== undefined,
      handleAtOnce: (message, bytes) => this.#handleAtOnce(message, bytes),
      handle: (message, bytes, reservation) => this.#handle(message, bytes, reservation),
      onTurn: () => this.#proceed(),
      onOversized: (data, error) => this.#refuseOversized(data, error),
      onInvalid: () => this.#close(CloseCode.BadRequest, "Invalid message received"),
      onGoodbye: () => this.#close(NORMAL_CLOSURE, "Goodbye"),
    });
    const protocolClosed = protocol.opened(
      {
        protocol: channel.protocol,
        send: (text) => this.#sendBuffer.send(text),
        close: (code, reason) => this.#close(code, reason),
        onMessage: (listener) => {
          this.#toProtocol = listener;
        },
      },
      undefined,
    );

    this.closed = new Promise((resolve) => {
      channel.attach({
        onBytes: (count) => {
          this.#silentBeats = 0;
          if (this.#handshake === "awaited") this.#admission.count(count);
        },
        onMessage: (data, isUnchecked) => this.#receive(data, isUnchecked),
        onDrain: () => this.#sendBuffer.offerRoom(),
        onClosing: () => this.#operations?.pause(),
        onClose: (code, reason) => {
          this.#admission.end();
          this.#operations?.disconnect();
          this.#sendBuffer.close();
          resolve(protocolClosed(code, reason));
        },
      });
    });
  }

  heartbeat(): void {
    // Its pongs are behind a message that we have kept waiting.
    if (this.#receiveQueue.awaitsTurn) this.#silentBeats = 0;
    if (this.#silentBeats++ >= (this.#sendBuffer.hasRoom ? SILENT_BEATS.idle : SILENT_BEATS.backedUp)) this.terminate();
    else this.channel.ping();
    if (this.#handshake === "done" && this.#sendBuffer.hasRoom) this.#keepAlive();
  }

  /** Answers the writes under way, lets the client confirm what it has, and closes with a code that it retries. */
  stop(): Promise<void> {
    return this.#windDown(GOING_AWAY, "The broker is stopping");
  }

  terminate(): void {
    this.channel.terminate();
  }

  #expire(): void {
    this.#operations?.abandonWaits();
    // A client that does not read could otherwise keep a query waiting, and have it answered long after.
    const cutOff = setTimeout(() => this.terminate(), EXPIRY_GRACE_MS);
    this.#windDown(CloseCode.Forbidden, closeReason(tokenExpired()))
      .catch(this.services.report)
      .finally(() => clearTimeout(cutOff));
  }

  async #windDown(code: number, reason: string): Promise<void> {
    if (this.#stopping !== undefined) return this.closed;
    const stopping = { code, reason, waitsForPong: true };
    this.#stopping = stopping;
    this.#operations?.pause();
    this.#sendBuffer.flushSoon();
    const timer = setTimeout(() => {
      stopping.waitsForPong = false;
      this.#proceed();
    }, LAST_PONG_WAIT_MS);
    await this.closed;
    clearTimeout(timer);
  }

  #refuse(code: number, error: unknown): void {
    const [{ message, extensions }] = this.services.executor.formatErrors(error) as [GraphQLFormattedError];
    this.#handshake = "refused";
    const refusal = this.#subprotocol.refusal?.({ message, extensions });
    if (refusal !== undefined) this.#sendBuffer.send(refusal);
    this.#close(code, closeReason({ code: String(extensions?.code), message }));
    this.channel.hangUp();
  }

  #receive(data: Buffer, isUnchecked: boolean): void {
    // An answer to our close frame, or a message, can be in the same bytes that got the socket refused.
    if (this.#handshake === "refused") return;
    // The older protocol lets operations come before the handshake, which must then overtake them.
    const mayBeInit =
      this.#handshake === "awaited" && (this.#subprotocol.isLenient || data.length <= SMALL_REQUEST_BYTES);
    this.#receiveQueue.receive(data, isUnchecked, mayBeInit);
  }

  #handleAtOnce(message: Message, bytes: number): boolean {
    if (message.type === MessageType.ConnectionInit && this.#handshake === "awaited") {
      this.#shakeHands(message, bytes).catch(this.services.report);
    } else if (message.type === MessageType.Pong) {
      // This and the next only ever free resources, so they go ahead of whatever is waiting.
      this.#confirmations.pong(message.payload);
      if (this.#confirmations.wantsPing || this.#stopping !== undefined) this.#sendBuffer.flushSoon();
    } else if (message.type === MessageType.Complete && this.#operations?.has(message.id)) {
      this.#operations.cancel(message.id);
    } else {
      return false;
    }
    return true;
  }

  get #canHandle(): boolean {
    const isEarly = this.#handshake === "under way" || (this.#handshake === "awaited" && this.#subprotocol.isLenient);
    return !isEarly && (this.#operations?.canStart ?? (this.#sendBuffer.hasRoom && this.#stopping === undefined));
  }

  #handle(message: Message, bytes: number, reservation?: MemoryReservation): void {
    const operations = this.#operations;
    if (message.type === MessageType.Subscribe && operations !== undefined) {
      if (this.#subprotocol.isLenient) operations.cancel(message.id);
      if (!operations.has(message.id)) {
        operations.start(message.id, message.payload, bytes, reservation);
        return;
      }
      this.#close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
    } else if (message.type === MessageType.Complete) {
      this.#operations?.cancel(message.id);
    } else {
      this.#leaveToProtocol(message);
    }
    reservation?.release();
  }

  async #shakeHands({ type, payload }: ConnectionInitMessage, bytes: number): Promise<void> {
    this.#handshake = "under way";
    this.#admission.checkSize(bytes);
    // What the client sends on waits in the link until it is known who the client is.
    if (this.services.authenticator.checksTokens) this.channel.pause();
    const caller = await this.#admission.admit(payload ?? undefined);
    if (caller === undefined || this.#stopping !== undefined) return;
    this.#operations = new Operations(this.services, caller, this.#subprotocol, this.#sendBuffer, this.#confirmations);
    // Without the payload, which graphql-ws would keep for as long as the socket lasts.
    await this.#leaveToProtocol({ type });
    this.#handshake = "done";
    this.#keepAlive();
    this.#sendBuffer.flushSoon();
  }

  async #leaveToProtocol(message: Message): Promise<void> {
    try {
      await this.#toProtocol?.(JSON.stringify(message));
    } catch {
      this.#close(CloseCode.BadRequest, `Unexpected ${message.type} message`);
    }
  }

  #keepAlive(): void {
    const { keepAlive } = this.#subprotocol;
    if (keepAlive !== undefined && this.services.heartbeatMs <= LONGEST_KEEP_ALIVE_MS) this.#sendBuffer.send(keepAlive);
  }

  /** Does whatever was waiting for room, or for work to finish. */
  #proceed(): void {
    this.#receiveQueue.drain();
    const stopping = this.#stopping;
    const mayRead = stopping || (this.#handshake === "done" && this.#receiveQueue.hasRoom);
    if (mayRead) this.channel.resume();
    const isQuiet = this.#operations?.isQuiet ?? true;
    if (stopping && isQuiet && (this.#confirmations.isSettled || !stopping.waitsForPong)) {
      this.#close(stopping.code, stopping.reason);
    }
  }

  /** Fails that operation alone if its id can be found without parsing it all. */
  #refuseOversized(data: Buffer, error: BrokerError): void {
    const id = findOperationId(data);
    if (id === undefined || this.#operations === undefined || this.#operations.has(id)) {
      this.#close(MESSAGE_TOO_BIG, `The message is over ${error.details.limit}`);
    } else {
      this.#operations.refuse(id, this.services.executor.formatErrors(error));
    }
  }

  #close(code: number | undefined, reason: string | undefined): void {
    this.#operations?.pause();
    this.#sendBuffer.flush();
    this.channel.close(code, reason);
  }
}
