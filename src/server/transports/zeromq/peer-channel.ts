import type { Socket } from "node:net";
import { Queue } from "../../../model/queue.js";
import { defer } from "../../../runtime/event-loop.js";
import { memoryOf, type SocketMemory } from "../../memory/socket-memory.js";
import type { Channel, ChannelListener, MessageRun } from "../../session/channel.js";
import { TRY_AGAIN_LATER } from "../../session/close-codes.js";
import { CURRENT, type Subprotocol } from "../../session/subprotocols.js";
import { closeMessage, isPong, PING } from "./messages.js";
import { encodeMessages, type Pieces } from "./zmtp.js";

const SUBPROTOCOL: Subprotocol = { ...CURRENT, transport: "zeromq", hasPingFrames: false };
/** What a WebSocket reports when it ends with no close frame. */
const DROPPED = 1006;
/** About what a buffer costs beside its bytes. */
const BUFFER_OVERHEAD_BYTES = 256;

/** One session of one DEALER. ZeroMQ hides the end of a connection from programs, so a session's end is a message. */
export class PeerChannel implements Channel {
  readonly subprotocol = SUBPROTOCOL;
  readonly memory: SocketMemory | undefined;
  /** False if it ends first. */
  readonly admitted: Promise<boolean>;
  /** Resolves once it is no longer open. */
  readonly ended: Promise<void>;
  /** What comes during a pause. A DEALER's send blocks, so one that is held back may never get to read its answers. */
  readonly #received = new Queue<Buffer>();
  #receivedBytes = 0;
  #listener: ChannelListener | undefined;
  #isOpen = true;
  #isPaused = false;
  #resolveAdmitted!: (isAdmitted: boolean) => void;
  #resolveEnded!: () => void;

  constructor(
    private readonly socket: Socket,
    /** Whether the peer sends an empty frame before each message, and so expects one. */
    private readonly isDelimited: boolean,
    private readonly maxReceivedBytes: number,
  ) {
    this.memory = memoryOf(socket);
    this.admitted = new Promise((resolve) => {
      this.#resolveAdmitted = resolve;
    });
    this.ended = new Promise((resolve) => {
      this.#resolveEnded = resolve;
    });
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get unsentBytes(): number {
    return this.socket.writableNeedDrain ? this.socket.writableLength : 0;
  }

  attach(listener: ChannelListener): void {
    this.#listener = listener;
  }

  admit(): void {
    this.#resolveAdmitted(true);
  }

  receive(data: Buffer): void {
    if (this.isOpen) this.#listener?.onBytes(data.length);
    if (!this.isOpen) return;
    // Pongs go ahead of what is waiting, since one of them may be what makes room.
    if ((!this.#isPaused && this.#received.length === 0) || isPong(data)) this.#listener?.onMessage(data, false);
    else if (this.#receivedBytes < this.maxReceivedBytes) {
      this.#received.push(data);
      this.#countReceived(data.length + BUFFER_OVERHEAD_BYTES);
    } else
      this.close(TRY_AGAIN_LATER, "LIMIT_EXCEEDED: Too many requests are waiting. Read answers before sending more.");
  }

  /** The system has taken all that was written. */
  drained(): void {
    if (this.isOpen) this.#listener?.onDrain();
    else this.abandon();
  }

  write(runs: readonly MessageRun[]): void {
    this.#send(
      runs.flatMap(({ prefix, bodies, isPing }): Pieces[] =>
        isPing ? [[PING]] : bodies.map((body) => (prefix === undefined ? [body] : [prefix, body, "}"])),
      ),
    );
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    defer(() => {
      while (!this.#isPaused && this.#received.length > 0) {
        const data = this.#received.shift() as Buffer;
        this.#countReceived(-data.length - BUFFER_OVERHEAD_BYTES);
        this.#listener?.onMessage(data, false);
      }
    });
  }

  close(code: number, reason: string): void {
    if (!this.isOpen) return;
    this.#end();
    this.#listener?.onClosing();
    this.#send([[closeMessage(code, reason)]]);
    if (this.unsentBytes === 0) defer(() => this.abandon());
  }

  /** The connection stays for the next session, and its `Peer` bounds what comes meanwhile. */
  hangUp(): void {}

  /** The close is still sent, for a peer that wakes up later. */
  terminate(): void {
    if (this.isOpen) this.#send([[closeMessage(DROPPED, "The peer did not read or answer in time")]]);
    this.abandon();
  }

  /** Ends it, and sends no close. */
  abandon(): void {
    const listener = this.#listener;
    this.#listener = undefined;
    this.#end();
    listener?.onClose();
  }

  #end(): void {
    this.#isOpen = false;
    this.#received.clear();
    this.#countReceived(-this.#receivedBytes);
    this.#resolveAdmitted(false);
    this.#resolveEnded();
  }

  #countReceived(bytes: number): void {
    this.#receivedBytes += bytes;
    this.memory?.addReceived(bytes);
  }

  #send(messages: readonly Pieces[]): void {
    if (this.socket.writable) this.socket.write(encodeMessages(messages, this.isDelimited));
  }
}
