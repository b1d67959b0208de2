import type { IncomingMessage } from "node:http";
import type { GraphQLFormattedError } from "graphql";
import { CloseCode, type ConnectionInitMessage, MessageType, type PingMessage } from "graphql-ws";
import type { BrokerError } from "../../model/errors.js";
import { type Json, stringifyWithin } from "../../model/json/json.js";
import { atOnce } from "../../model/long-work.js";
import { atEndOfPass } from "../../runtime/event-loop.js";
import { MemoryReservation, requestTooLarge, SMALL_REQUEST_BYTES } from "../memory-reservation.js";
import type { Services } from "../services.js";
import type { Channel, ChannelListener } from "./channel.js";
import { closeReason, GOING_AWAY, MESSAGE_TOO_BIG } from "./close-codes.js";
import { Confirmations } from "./confirmations.js";
import { Handshake } from "./handshake.js";
import { Liveness } from "./liveness.js";
import { Operations, type OperationsListener } from "./operations.js";
import { type Oversized, oversized, type Parsed, parseMessage } from "./parse-message.js";
import type { PingPacer } from "./ping-pacer.js";
import { ReceiveQueue } from "./receive-queue.js";
import { SendBuffer, type SendBufferListener } from "./send-buffer.js";

/** Up to this size a message is parsed as it comes, with no reservation. Its connection's limits bound it. */
const TINY_MESSAGE_BYTES = 1024;
/** The older client gives up on a socket that has sent one keep-alive and then none for 30 s. */
const LONGEST_KEEP_ALIVE_MS = 25_000;
/** How long a stop waits for the client to confirm its last results. */
const LAST_PONG_WAIT_MS = 1000;
/** Shorter, so that a revoked client cannot stay for a second by not answering. */
const REVOKED_PONG_WAIT_MS = 250;
const EXPIRY_GRACE_MS = 5000;
const MAX_PING_DEPTH = 1000;

/**
 * GraphQL over WebSocket, on a channel of any kind. A request goes down this file: `onMessage`, `#handle`, and from
 * there to `Operations`, which write their results to the `SendBuffer`. graphql-ws's own server is not used,
 * because it serialises each result for each subscriber, and cannot tell a client's `complete` from a lost connection.
 */
export class Connection implements ChannelListener, OperationsListener, SendBufferListener {
  readonly closed: Promise<void>;
  readonly #handshake: Handshake;
  readonly #receiveQueue: ReceiveQueue;
  readonly #sendBuffer: SendBuffer;
  readonly #confirmations: Confirmations;
  readonly #liveness = new Liveness();
  /** Once the client has been let in. */
  #operations: Operations | undefined;
  #stopping: { code: number; reason: string; waitsForPong: boolean } | undefined;
  #resolveClosed!: () => void;

  constructor(
    private readonly services: Services,
    private readonly channel: Channel,
    request: IncomingMessage | undefined,
    pingPacer: PingPacer,
  ) {
    this.#handshake = new Handshake(services.authenticator, request, (code, error) => this.#refuse(code, error));
    this.#receiveQueue = new ReceiveQueue(channel, () => this.#canHandle, services.report);
    this.#sendBuffer = new SendBuffer(channel, this.#liveness, this);
    this.#confirmations = new Confirmations(
      channel.subprotocol,
      this.#sendBuffer,
      this.#receiveQueue,
      services.broker,
      pingPacer,
    );
    this.closed = new Promise((resolve) => {
      this.#resolveClosed = resolve;
    });
    channel.attach(this);
  }

  onBytes(count: number): void {
    this.#liveness.heard();
    this.#handshake.countBytes(count);
  }

  onMessage(data: Buffer, isUtf8Checked: boolean): void {
    // More messages can be in the same bytes that got the connection refused.
    if (this.#handshake.state === "ended") return;
    const bytes = data.length;
    const { settings } = this.services.broker;
    if (bytes > settings.maxRequestBytes) {
      this.#refuseOversized(oversized(data, requestTooLarge(settings)));
      return;
    }
    const { subprotocol } = this.channel;
    const isTiny = bytes <= Math.min(TINY_MESSAGE_BYTES, settings.maxRequestValues);
    if (isTiny || this.#mayBeInit(bytes)) {
      const reservation = isTiny ? undefined : new MemoryReservation(bytes, settings);
      const message = atOnce(parseMessage(data, isUtf8Checked, subprotocol, settings, reservation));
      reservation?.release();
      if ((this.#receiveQueue.isEmpty && this.#canHandle) || this.#skipsQueue(message)) {
        this.#handle(message, bytes);
        return;
      }
      if (isTiny) {
        this.#enqueue(bytes, true, () => this.#handle(message, bytes));
        return;
      }
    }
    // As bytes it takes no heap, and parsed it could take thirty times its size.
    this.#enqueue(bytes, false, () => {
      const reservation = new MemoryReservation(bytes, settings);
      const parsing = parseMessage(data, isUtf8Checked, subprotocol, settings, reservation);
      if (bytes <= SMALL_REQUEST_BYTES) return this.#handle(atOnce(parsing), bytes, reservation);
      return reservation.parse(parsing).then((message) => {
        // The connection may have ended meanwhile.
        if (this.#operations?.isPaused) reservation.release();
        else this.#handle(message, bytes, reservation);
      });
    });
  }

  /** The older protocol lets operations come before `connection_init`, which must then overtake them. */
  #mayBeInit(bytes: number): boolean {
    return this.#handshake.state === "awaited" && (this.channel.subprotocol.isLenient || bytes <= SMALL_REQUEST_BYTES);
  }

  /** What the queue may be waiting for, what frees resources, and what is refused. */
  #skipsQueue(message: Parsed): boolean {
    if (message.type === MessageType.ConnectionInit) return this.#handshake.state === "awaited";
    if (message.type === MessageType.Complete) return this.#operations?.has(message.id) ?? false;
    return message.type === MessageType.Pong || message.type === "close" || message.type === "oversized";
  }

  get #canHandle(): boolean {
    if (this.#operations !== undefined) return this.#operations.canStart;
    // In the current protocol, a message that comes before `connection_init` is answered or refused at once.
    const isBeforeInit = this.#handshake.state === "awaited" && !this.channel.subprotocol.isLenient;
    return isBeforeInit && this.#stopping === undefined && this.#sendBuffer.hasRoom;
  }

  #enqueue(bytes: number, isParsed: boolean, handle: () => unknown): void {
    if (this.#stopping === undefined) this.#receiveQueue.push({ bytes, isParsed, handle });
  }

  /** Releases `reservation`, or hands it to the operation that starts. */
  #handle(message: Parsed, bytes: number, reservation?: MemoryReservation): void {
    const operations = this.#operations;
    switch (message.type) {
      case MessageType.ConnectionInit:
        if (this.#handshake.state === "awaited") this.#shakeHands(message, bytes).catch(this.services.report);
        else this.#close(CloseCode.TooManyInitialisationRequests, "Too many initialisation requests");
        break;
      case MessageType.Subscribe:
        if (this.channel.subprotocol.isLenient) operations?.cancel(message.id);
        if (operations === undefined) this.#close(CloseCode.Unauthorized, "Unauthorized");
        else if (operations.has(message.id))
          this.#close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
        else {
          operations.start(message.id, message.payload, bytes, reservation);
          return;
        }
        break;
      case MessageType.Complete:
        if (operations?.cancel(message.id) && this.channel.subprotocol.answersStop) {
          this.#sendBuffer.send(JSON.stringify({ id: message.id, type: "complete" }));
        }
        break;
      case MessageType.Ping:
        this.#answerPing(message);
        break;
      case MessageType.Pong:
        if (this.#confirmations.onPongMessage(message.payload)) this.#liveness.readToMark();
        this.#closeIfDrained();
        break;
      case "close":
        this.#close(message.code, message.reason);
        break;
      case "oversized":
        this.#refuseOversized(message);
        break;
      default:
        this.#close(CloseCode.BadRequest, `Unexpected ${message.type} message`);
    }
    reservation?.release();
  }

  async #shakeHands({ payload }: ConnectionInitMessage, bytes: number): Promise<void> {
    const { services, channel } = this;
    // A channel that was paused now would never read the answer to our close.
    if (this.#stopping !== undefined) return;
    // What the client sends next stays in the channel until it is known who the client is.
    if (services.authenticator.checksTokens) channel.pause();
    const caller = await this.#handshake.authenticate(payload ?? undefined, bytes, (error) => this.#endToken(error));
    if (caller === undefined || this.#stopping !== undefined) return;
    this.#operations = new Operations(
      services,
      caller,
      channel.subprotocol,
      this.#sendBuffer,
      this.#confirmations,
      this,
    );
    channel.admit?.();
    this.#sendBuffer.send('{"type":"connection_ack"}');
    this.#keepAlive();
    if (this.#receiveQueue.hasRoom) channel.resume();
    this.#receiveQueue.wake();
  }

  #answerPing({ payload }: PingMessage): void {
    const pong = stringifyWithin({ type: "pong", ...(payload && { payload }) } as Json, MAX_PING_DEPTH);
    if (pong === undefined) this.#close(CloseCode.BadRequest, "Unexpected ping message");
    else this.#sendBuffer.send(pong);
  }

  beforeWrite(): void {
    if (this.#confirmations.ask()) this.#liveness.mark();
  }

  onPongFrame(payload: string): void {
    this.#confirmations.onPongFrame(payload);
    this.#closeIfDrained();
  }

  onDrain(): void {
    this.#sendBuffer.checkRoom();
  }

  onRoom(): void {
    this.#receiveQueue.wake();
  }

  onOperationDone(): void {
    this.#receiveQueue.wake();
    this.#closeIfDrained();
  }

  heartbeat(): void {
    // Its pongs are behind a message that we have kept waiting.
    if (this.#receiveQueue.isWaitingToParse) this.#liveness.heard();
    if (this.#liveness.beat(!this.#sendBuffer.hasRoom)) this.#sendBuffer.sendPingFrame("");
    else this.terminate();
    if (this.#operations !== undefined && this.#sendBuffer.hasRoom) this.#keepAlive();
  }

  #keepAlive(): void {
    const { keepAlive } = this.channel.subprotocol;
    if (keepAlive !== undefined && this.services.heartbeatMs <= LONGEST_KEEP_ALIVE_MS) this.#sendBuffer.send(keepAlive);
  }

  /** Answers the writes under way, lets the client confirm what it has, and closes with a code that it retries. */
  async stop(code = GOING_AWAY, reason = "The broker is stopping", pongWaitMs = LAST_PONG_WAIT_MS): Promise<void> {
    if (this.#stopping !== undefined) return this.closed;
    const stopping = { code, reason, waitsForPong: true };
    this.#stopping = stopping;
    this.#operations?.pause();
    this.#confirmations.stopPacing();
    // For the client's pongs.
    this.channel.resume();
    this.#closeIfDrained();
    const timer = setTimeout(() => {
      stopping.waitsForPong = false;
      this.#closeIfDrained();
    }, pongWaitMs);
    await this.closed;
    clearTimeout(timer);
  }

  #closeIfDrained(): void {
    const stopping = this.#stopping;
    if (stopping === undefined) return;
    atEndOfPass(() => {
      const isConfirmed = this.#confirmations.isSettled || !stopping.waitsForPong;
      if (isConfirmed && (this.#operations?.isQuiet ?? true)) this.#close(stopping.code, stopping.reason);
    });
  }

  #endToken(error: BrokerError): void {
    this.#operations?.abandonWaits();
    // A client that does not read could otherwise keep a query waiting, and have it answered long after.
    const cutOff = setTimeout(() => this.terminate(), EXPIRY_GRACE_MS);
    this.stop(CloseCode.Forbidden, closeReason(error), error.details.revoked ? REVOKED_PONG_WAIT_MS : undefined)
      .catch(this.services.report)
      .finally(() => clearTimeout(cutOff));
  }

  #refuse(code: number, error: unknown): void {
    const [{ message, extensions }] = this.services.executor.formatErrors(error) as [GraphQLFormattedError];
    const refusal = this.channel.subprotocol.refusal?.({ message, extensions });
    if (refusal !== undefined) this.#sendBuffer.send(refusal);
    this.#close(code, closeReason({ code: String(extensions?.code), message }));
    this.channel.hangUp();
  }

  /** Fails that operation alone, if its id is known. */
  #refuseOversized({ id, error }: Oversized): void {
    if (id === undefined || this.#operations === undefined || this.#operations.has(id)) {
      this.#close(MESSAGE_TOO_BIG, `The message is over ${error.details.limit}`);
    } else {
      this.#operations.refuse(id, this.services.executor.formatErrors(error));
    }
  }

  #close(code: number, reason: string): void {
    this.#operations?.pause();
    this.#sendBuffer.flush();
    this.channel.close(code, reason);
  }

  terminate(): void {
    this.channel.terminate();
  }

  onClosing(): void {
    this.#operations?.pause();
  }

  onClose(): void {
    this.#handshake.end();
    this.#operations?.disconnect();
    this.#confirmations.close();
    this.#receiveQueue.close();
    this.#sendBuffer.close();
    this.#resolveClosed();
  }
}
