import { defer } from "../../../runtime/event-loop.js";
import type { Channel, ChannelListener, MessageRun } from "../../session/channel.js";
import { TRY_AGAIN_LATER } from "../../session/close-codes.js";
import { CURRENT, type Subprotocol } from "../../session/subprotocols.js";
import { closeMessage, PING, pongPayload } from "./messages.js";
import { Queue } from "./queue.js";
import type { Router } from "./router.js";
import { LARGE_BYTES, Sender } from "./sender.js";

const SUBPROTOCOL: Subprotocol = { ...CURRENT, transport: "zeromq", hasPingFrames: false };
/** What a WebSocket reports when it ends with no close frame. */
const DROPPED = 1006;
/** About what a buffer costs beside its bytes. */
const BUFFER_OVERHEAD_BYTES = 256;

/** One session of one DEALER. A ROUTER cannot hang up, so the session's end is told in a message of its own. */
export class PeerChannel implements Channel {
  readonly subprotocol = SUBPROTOCOL;
  readonly #sender: Sender;
  /** A ROUTER cannot stop reading one peer, so what comes during a pause waits here. */
  readonly #received = new Queue<Buffer>((data) => data.length + BUFFER_OVERHEAD_BYTES);
  #listener: ChannelListener | undefined;
  #ending: { code: number; reason: string } | undefined;
  #isPaused = false;

  constructor(
    router: Router,
    /** The routing id, and an empty frame if the peer sends one. */
    envelope: readonly Buffer[],
    private readonly maxReceivedBytes: number,
  ) {
    this.#sender = new Sender(router, envelope, {
      onDrain: () => (this.isOpen ? this.#listener?.onDrain() : this.#finish()),
      onGone: () => this.abandon(),
    });
  }

  get isOpen(): boolean {
    return this.#ending === undefined;
  }

  get unsentBytes(): number {
    return this.#sender.unsentBytes;
  }

  attach(listener: ChannelListener): void {
    this.#listener = listener;
  }

  receive(data: Buffer): void {
    // Pongs go ahead of what is waiting, since one of them may be what makes room.
    const pong = pongPayload(data);
    if (pong !== undefined) this.#sender.pong(pong);
    if (this.isOpen) this.#listener?.onBytes(data.length);
    if (!this.isOpen) return;
    if (pong !== undefined || (!this.#isPaused && this.#received.bytes === 0)) this.#listener?.onMessage(data, false);
    else if (this.#received.bytes < this.maxReceivedBytes) this.#received.push(data);
    else
      this.close(TRY_AGAIN_LATER, "LIMIT_EXCEEDED: Too many requests are waiting. Read answers before sending more.");
  }

  write(runs: readonly MessageRun[]): void {
    for (const { prefix, bodies, isPing } of runs) {
      if (isPing) {
        this.#sender.send(PING);
        continue;
      }
      const [start, end] = prefix === undefined ? ["", ""] : [prefix.toString(), "}"];
      for (const body of bodies) {
        // A string is cheaper to send, but a large one would wait on the heap, and be copied at each try.
        const parts = [start, body, end];
        this.#sender.send(body.length > LARGE_BYTES ? Buffer.concat(parts.map(toBuffer)) : parts.join(""));
      }
    }
  }

  pause(): void {
    this.#isPaused = true;
  }

  resume(): void {
    if (!this.#isPaused) return;
    this.#isPaused = false;
    defer(() => {
      while (!this.#isPaused && this.#received.bytes > 0)
        this.#listener?.onMessage(this.#received.shift() as Buffer, false);
    });
  }

  close(code: number, reason: string): void {
    if (!this.isOpen) return;
    this.#ending = { code, reason };
    this.#received.clear();
    this.#listener?.onClosing();
    this.#sender.send(closeMessage(code, reason));
  }

  /** Once it is closing, it takes nothing from the peer anyway. */
  hangUp(): void {}

  /** The close is still sent, for a peer that wakes up later. */
  terminate(): void {
    if (this.#listener === undefined) return;
    this.#ending ??= { code: DROPPED, reason: "The peer did not read or answer in time" };
    this.#sender.discard();
    this.#sender.send(closeMessage(this.#ending.code, this.#ending.reason));
    this.#finish();
  }

  /** Ends it without a word, since the routing id is nobody's now, or another session's. */
  abandon(): void {
    this.#ending ??= { code: DROPPED, reason: "The peer has disconnected" };
    this.#sender.discard();
    this.#finish();
  }

  #finish(): void {
    const listener = this.#listener;
    this.#listener = undefined;
    this.#received.clear();
    listener?.onClose();
  }
}

function toBuffer(part: string | Buffer): Buffer {
  return typeof part === "string" ? Buffer.from(part) : part;
}
