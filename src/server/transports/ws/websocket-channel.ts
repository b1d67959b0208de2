import type { Duplex } from "node:stream";
import { WebSocket } from "ws";
import { LINGER_MS } from "../../access/pre-auth-limits.js";
import { memoryOf, type SocketMemory } from "../../memory/socket-memory.js";
import { type Channel, type ChannelListener, MAX_UNSENT_BYTES, type MessageRun } from "../../session/channel.js";
import { type Subprotocol, subprotocolOf } from "../../session/subprotocols.js";
import { encodeFrames } from "./frames.js";
import { writeTo } from "./write-buffer.js";

/** Of a short frame from a client, with its mask. */
const HEADER_BYTES = 6;

/** ws reads the frames, and sends pongs and the close. Messages and pings are written beside it, many to a buffer. */
export class WebSocketChannel implements Channel {
  readonly subprotocol: Subprotocol;
  readonly memory: SocketMemory | undefined;
  #unansweredPing: Buffer | undefined;
  /** By the connection, as opposed to a wait for memory. */
  #isPaused = false;

  constructor(
    private readonly webSocket: WebSocket,
    private readonly socket: Duplex,
  ) {
    this.subprotocol = subprotocolOf(webSocket.protocol);
    this.memory = memoryOf(socket);
  }

  get isOpen(): boolean {
    return this.webSocket.readyState === WebSocket.OPEN;
  }

  get unsentBytes(): number {
    return this.socket.writableNeedDrain ? this.socket.writableLength : 0;
  }

  attach(listener: ChannelListener): void {
    if (this.memory !== undefined) this.#countPartialMessages(this.memory);
    // ws has had the same bytes just before, so any that came behind connection_init do not count against it.
    this.socket.on("data", (chunk: Buffer) => listener.onBytes(chunk.length));
    this.socket.on("drain", () => {
      this.#answerPing();
      listener.onDrain();
    });
    this.webSocket
      .on("message", (data, isBinary) => listener.onMessage(data as Buffer, !isBinary))
      .on("ping", (data) => {
        this.#unansweredPing = data;
        if (this.unsentBytes < MAX_UNSENT_BYTES) this.#answerPing();
      })
      .on("pong", (data) => listener.onPongFrame(String(data)))
      // A malformed frame or a reset.
      .on("error", () => listener.onClosing())
      .once("close", () => listener.onClose());
  }

  write(runs: readonly MessageRun[]): void {
    writeTo(this.socket, (allocate) => encodeFrames(runs, allocate));
  }

  pause(): void {
    this.#isPaused = true;
    this.webSocket.pause();
  }

  resume(): void {
    this.#isPaused = false;
    if (this.webSocket.isPaused) this.webSocket.resume();
  }

  close(code: number, reason: string): void {
    this.webSocket.close(code, reason);
  }

  /** A refused peer could otherwise go on sending for as long as ws waits for its goodbye. */
  hangUp(): void {
    this.pause();
    this.socket.end();
    setTimeout(() => this.terminate(), LINGER_MS).unref();
  }

  terminate(): void {
    this.webSocket.terminate();
  }

  /** ws keeps the pieces of a message until it is whole, and does not say how much that is. */
  #countPartialMessages(memory: SocketMemory): void {
    let partialBytes = 0;
    const add = (bytes: number): void => {
      partialBytes += bytes;
      memory.addReceived(bytes);
    };
    const takeBackControlFrame = ({ length }: Buffer): void => add(-Math.min(length + HEADER_BYTES, partialBytes));
    this.webSocket.on("message", () => add(-partialBytes));
    this.webSocket.on("ping", takeBackControlFrame).on("pong", takeBackControlFrame);
    // In front of ws, which would keep a chunk that the socket has been dropped for.
    const { socket } = this;
    const readers = socket.listeners("data");
    socket.removeAllListeners("data").on("data", (chunk: Buffer) => {
      add(chunk.length);
      if (socket.destroyed) return;
      for (const read of readers) read.call(socket, chunk);
      const room = memory.waitForRoom();
      if (room === undefined) return;
      this.webSocket.pause();
      room.then(() => this.#isPaused || this.resume());
    });
  }

  #answerPing(): void {
    if (this.#unansweredPing !== undefined) this.webSocket.pong(this.#unansweredPing);
    this.#unansweredPing = undefined;
  }
}
