import { randomUUID } from "node:crypto";
import { Queue } from "./queue.js";
import { type Router, SEND_HIGH_WATER_MARK } from "./router.js";

/** The most that libzmq may hold for a peer in small messages, and as much again in large ones. */
const WINDOW_BYTES = 4 * 1024 * 1024;
export const LARGE_BYTES = WINDOW_BYTES / SEND_HIGH_WATER_MARK;
/** libzmq does not say when one peer has room again, so a full queue is tried ever less often. */
const RETRY_MS = { first: 1, longest: 200 };

export interface SenderOwner {
  /** libzmq has taken all that was queued. */
  onDrain(): void;
  /** The peer has disconnected, or the socket has closed. */
  onGone(): void;
}

/**
 * Hands one peer's messages to libzmq, in order, and keeps those that it has no room for. The high-water mark bounds
 * the small ones that libzmq holds. Large ones count against a window, which the peer opens by answering a ping.
 */
export class Sender {
  readonly #queue = new Queue<string | Buffer>((text) => text.length);
  #isSending = false;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = RETRY_MS.first;
  #largeBytes = 0;
  /** The ping that is on its way, and how much of `#largeBytes` was sent before it. */
  #asked: { window: string; bytes: number } | undefined;

  constructor(
    private readonly router: Router,
    private readonly envelope: readonly Buffer[],
    private readonly owner: SenderOwner,
  ) {}

  get unsentBytes(): number {
    return this.#queue.bytes;
  }

  send(text: string | Buffer): void {
    this.#queue.push(text);
    if (this.#retry === undefined) this.#sendQueued();
  }

  pong({ window }: Record<string, unknown>): void {
    if (this.#asked === undefined || window !== this.#asked.window) return;
    this.#largeBytes -= this.#asked.bytes;
    this.#asked = undefined;
    this.#sendQueued();
  }

  discard(): void {
    this.#queue.clear();
    clearTimeout(this.#retry);
    this.#retry = undefined;
  }

  async #sendQueued(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#retry);
    this.#retry = undefined;
    let failure: NodeJS.ErrnoException | undefined;
    try {
      // Each send is awaited, since the next could otherwise overtake one that was refused.
      for (let text = this.#queue.first; text !== undefined; text = this.#queue.first) {
        if (this.#asked === undefined && this.#largeBytes >= WINDOW_BYTES / 2) await this.#ask();
        const bytes = Buffer.byteLength(text);
        if (text !== this.#queue.first) continue;
        if (bytes > LARGE_BYTES && this.#largeBytes >= WINDOW_BYTES) return;
        await this.router.send([...this.envelope, text]);
        if (bytes > LARGE_BYTES) this.#largeBytes += bytes;
        // It may have been discarded meanwhile.
        if (text === this.#queue.first) this.#queue.shift();
        this.#retryMs = RETRY_MS.first;
      }
    } catch (error) {
      failure = error as NodeJS.ErrnoException;
    } finally {
      this.#isSending = false;
    }
    if (failure === undefined) this.owner.onDrain();
    else if (failure.code !== "EAGAIN") this.owner.onGone();
    else {
      this.#retry = setTimeout(() => this.#sendQueued(), this.#retryMs);
      this.#retryMs = Math.min(this.#retryMs * 2, RETRY_MS.longest);
    }
  }

  /** The payload is random, so that only a peer which has read this far can answer. */
  async #ask(): Promise<void> {
    const window = randomUUID();
    await this.router.send([...this.envelope, JSON.stringify({ type: "ping", payload: { window } })]);
    this.#asked = { window, bytes: this.#largeBytes };
  }
}
