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
import { SMALL_REQUEST_BYTES } from "../intake.js";
import type { Claim } from "../memory-reservation.js";
import type { Services } from "../services.js";
import type { Link } from "./channel.js";
import { closeReason, GOING_AWAY, MESSAGE_TOO_BIG, NORMAL_CLOSURE } from "./close-codes.js";
import { Confirmations } from "./confirmations.js";
import { Admission } from "./handshake.js";
import { findOperationId } from "./operation-id.js";
import { Operations } from "./operations.js";
import { Reception } from "./receive-queue.js";
import { Outbox } from "./send-buffer.js";
import type { Dialect } from "./subprotocols.js";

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
  readonly #dialect: Dialect;
  readonly #outbox: Outbox;
  readonly #admission: Admission;
  readonly #reception: Reception;
  /** Once the client has been let in. */
  #operations: Operations | undefined;
  #toProtocol: ((message: string) => Promise<void>) | undefined;
  #handshake: "awaited" | "under way" | "done" | "refused" = "awaited";
  #silentBeats = 0;
  #stopping: { code: number; reason: string; waitsForPong: boolean } | undefined;

  constructor(
    private readonly services: Services,
    protocol: ProtocolServer<undefined>,
    private readonly link: Link,
    request: IncomingMessage | undefined,
  ) {
    this.#dialect = link.dialect;
    this.#outbox = new Outbox(link, {
      trailer: () => this.#confirmations.takePing(),
      onRoom: () => this.#proceed(),
    });
    this.#admission = new Admission(
      services,
      { refuse: (code, error) => this.#refuse(code, error), expire: () => this.#expire() },
      request,
    );
    this.#reception = new Reception(services.broker.settings, link, {
      canHandle: () => this.#canHandle,
      isStopping: () => this.#stopping !== undefined,
      handleAtOnce: (message, bytes) => this.#handleAtOnce(message, bytes),
      handle: (message, bytes, claim) => this.#handle(message, bytes, claim),
      onTurn: () => this.#proceed(),
      onOversized: (data, error) => this.#refuseOversized(data, error),
      onInvalid: () => this.#close(CloseCode.BadRequest, "Invalid message received"),
      onGoodbye: () => this.#close(NORMAL_CLOSURE, "Goodbye"),
    });
    const protocolClosed = protocol.opened(
      {
        protocol: link.protocol,
        send: (text) => this.#outbox.send(text),
        close: (code, reason) => this.#close(code, reason),
        onMessage: (listener) => {
          this.#toProtocol = listener;
        },
      },
      undefined,
    );

    this.closed = new Promise((resolve) => {
      link.attach({
        onBytes: (count) => {
          this.#silentBeats = 0;
          if (this.#handshake === "awaited") this.#admission.count(count);
        },
        onMessage: (data, isUnchecked) => this.#receive(data, isUnchecked),
        onDrain: () => this.#outbox.offerRoom(),
        onClosing: () => this.#operations?.pause(),
        onClose: (code, reason) => {
          this.#admission.end();
          this.#operations?.disconnect();
          this.#outbox.close();
          resolve(protocolClosed(code, reason));
        },
      });
    });
  }

  heartbeat(): void {
    // Its pongs are behind a message that we have kept waiting.
    if (this.#reception.awaitsTurn) this.#silentBeats = 0;
    if (this.#silentBeats++ >= (this.#outbox.hasRoom ? SILENT_BEATS.idle : SILENT_BEATS.backedUp)) this.terminate();
    else this.link.ping();
    if (this.#handshake === "done" && this.#outbox.hasRoom) this.#keepAlive();
  }

  /** Answers the writes under way, lets the client confirm what it has, and closes with a code that it retries. */
  stop(): Promise<void> {
    return this.#windDown(GOING_AWAY, "The broker is stopping");
  }

  terminate(): void {
    this.link.terminate();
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
    this.#outbox.flushSoon();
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
    const refusal = this.#dialect.refusal?.({ message, extensions });
    if (refusal !== undefined) this.#outbox.send(refusal);
    this.#close(code, closeReason({ code: String(extensions?.code), message }));
    this.link.hangUp();
  }

  #receive(data: Buffer, isUnchecked: boolean): void {
    // An answer to our close frame, or a message, can be in the same bytes that got the socket refused.
    if (this.#handshake === "refused") return;
    // The older protocol lets operations come before the handshake, which must then overtake them.
    const mayBeInit = this.#handshake === "awaited" && (this.#dialect.isLenient || data.length <= SMALL_REQUEST_BYTES);
    this.#reception.receive(data, isUnchecked, mayBeInit);
  }

  #handleAtOnce(message: Message, bytes: number): boolean {
    if (message.type === MessageType.ConnectionInit && this.#handshake === "awaited") {
      this.#shakeHands(message, bytes).catch(this.services.report);
    } else if (message.type === MessageType.Pong) {
      // This and the next only ever free resources, so they go ahead of whatever is waiting.
      this.#confirmations.pong(message.payload);
      if (this.#confirmations.wantsPing || this.#stopping !== undefined) this.#outbox.flushSoon();
    } else if (message.type === MessageType.Complete && this.#operations?.has(message.id)) {
      this.#operations.cancel(message.id);
    } else {
      return false;
    }
    return true;
  }

  get #canHandle(): boolean {
    const isEarly = this.#handshake === "under way" || (this.#handshake === "awaited" && this.#dialect.isLenient);
    return !isEarly && (this.#operations?.canStart ?? (this.#outbox.hasRoom && this.#stopping === undefined));
  }

  #handle(message: Message, bytes: number, claim?: Claim): void {
    const operations = this.#operations;
    if (message.type === MessageType.Subscribe && operations !== undefined) {
      if (this.#dialect.isLenient) operations.cancel(message.id);
      if (!operations.has(message.id)) {
        operations.start(message.id, message.payload, bytes, claim);
        return;
      }
      this.#close(CloseCode.SubscriberAlreadyExists, "Subscriber already exists");
    } else if (message.type === MessageType.Complete) {
      this.#operations?.cancel(message.id);
    } else {
      this.#leaveToProtocol(message);
    }
    claim?.release();
  }

  async #shakeHands({ type, payload }: ConnectionInitMessage, bytes: number): Promise<void> {
    this.#handshake = "under way";
    this.#admission.checkSize(bytes);
    // What the client sends on waits in the link until it is known who the client is.
    if (this.services.gate.checksTokens) this.link.pause();
    const caller = await this.#admission.admit(payload ?? undefined);
    if (caller === undefined || this.#stopping !== undefined) return;
    this.#operations = new Operations(this.services, caller, this.#dialect, this.#outbox, this.#confirmations);
    // Without the payload, which graphql-ws would keep for as long as the socket lasts.
    await this.#leaveToProtocol({ type });
    this.#handshake = "done";
    this.#keepAlive();
    this.#outbox.flushSoon();
  }

  async #leaveToProtocol(message: Message): Promise<void> {
    try {
      await this.#toProtocol?.(JSON.stringify(message));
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
    this.#reception.drain();
    const stopping = this.#stopping;
    const mayRead = stopping || (this.#handshake === "done" && this.#reception.hasRoom);
    if (mayRead) this.link.resume();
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
    this.#outbox.flush();
    this.link.close(code, reason);
  }
}
