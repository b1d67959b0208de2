import { WakeSignal } from "../../runtime/wake-signal.js";
import { waitToParse } from "../memory-reservation.js";
import type { Channel } from "./channel.js";

/** With this much waiting, the channel is paused, until half of it has been handled. */
const MAX_QUEUED_BYTES = 256 * 1024;
/** About what a waiting message takes beside its bytes, if it is a tiny one that has been parsed. */
const OVERHEAD_BYTES = 1024;

export interface QueuedMessage {
  readonly bytes: number;
  /** If not, it is still bytes outside the heap, and waits until there is memory and time to parse it. */
  readonly isParsed: boolean;
  /** With a promise, the messages behind it wait until that resolves. */
  handle(): unknown;
}

/** A connection's incoming messages that have to wait. It handles them in order, whenever `canHandle` allows. */
export class ReceiveQueue {
  readonly #messages: QueuedMessage[] = [];
  #bytes = 0;
  /** Only while there are messages. */
  #mayGoOn: WakeSignal | undefined;
  /** Whether it is the broker, and not this connection, that keeps the first message waiting. */
  isWaitingToParse = false;

  constructor(
    private readonly channel: Channel,
    private readonly canHandle: () => boolean,
    private readonly report: (error: unknown) => void,
  ) {}

  get isEmpty(): boolean {
    return this.#messages.length === 0 && !this.isWaitingToParse;
  }

  get hasRoom(): boolean {
    return this.#bytes <= MAX_QUEUED_BYTES / 2;
  }

  push(message: QueuedMessage): void {
    this.#messages.push(message);
    this.#bytes += message.bytes;
    this.channel.memory?.addReceived(message.bytes + OVERHEAD_BYTES);
    if (this.#mayGoOn === undefined) this.#handleAll().catch(this.report);
    if (this.#bytes > MAX_QUEUED_BYTES) this.channel.pause();
  }

  /** The channel has closed, though its socket may go on with another. */
  close(): void {
    for (const { bytes } of this.#messages.splice(0)) this.channel.memory?.finishRequest(bytes + OVERHEAD_BYTES);
    this.#bytes = 0;
  }

  /** Call this when `canHandle` may have become true. */
  wake(): void {
    this.#mayGoOn?.notify();
  }

  async #handleAll(): Promise<void> {
    const mayGoOn = new WakeSignal();
    this.#mayGoOn = mayGoOn;
    try {
      for (let first = this.#messages[0]; first !== undefined; first = this.#messages[0]) {
        if (!this.canHandle()) {
          mayGoOn.reset();
          await mayGoOn.wait();
          continue;
        }
        const permission = first.isParsed ? undefined : waitToParse(first.bytes);
        if (permission !== undefined) {
          this.isWaitingToParse = true;
          await permission;
          this.isWaitingToParse = false;
          if (!this.canHandle() || first !== this.#messages[0]) continue;
        }
        this.#messages.shift();
        this.#bytes -= first.bytes;
        this.channel.memory?.finishRequest(first.bytes + OVERHEAD_BYTES);
        if (this.hasRoom) this.channel.resume();
        const handled = first.handle();
        if (handled instanceof Promise) {
          this.isWaitingToParse = true;
          await handled;
          this.isWaitingToParse = false;
        }
      }
    } finally {
      this.#mayGoOn = undefined;
    }
  }
}
