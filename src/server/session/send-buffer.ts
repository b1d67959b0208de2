import type { Backpressure } from "../../broker/deps.js";
import { type Channel, MAX_UNSENT_BYTES, type MessageRun } from "./channel.js";

/** How long one socket's work may keep the event loop from the others. The step that passes this is finished. */
const TIME_SLICE_MS = 10;

/** Many results can be ready in one pass of the event loop, and the heap must not have to hold them all. */
const LONG_TEXT_LENGTH = 256 * 1024;

const isLongText = (body: string | Buffer): boolean => typeof body === "string" && body.length > LONG_TEXT_LENGTH;
const offHeap = (body: string | Buffer): string | Buffer => (isLongText(body) ? Buffer.from(body) : body);

export interface SendBufferOwner {
  /** A last message to go out behind a batch. */
  trailer(): string | undefined;
  /** There is room again. */
  onRoom(): void;
}

/** Batches what goes out on one socket, and holds its readers back while the client is not taking it. */
export class SendBuffer {
  /** Flushed together, once the event loop has dealt with all the input and commits that were ready. */
  static #due: SendBuffer[] = [];

  #runs: MessageRun[] = [];
  #queuedBytes = 0;
  #busyMs = 0;
  #isDue = false;
  #isClosed = false;
  #isReading = false;
  readonly #waitingReaders: (() => void)[] = [];

  constructor(
    private readonly channel: Channel,
    private readonly owner: SendBufferOwner,
  ) {}

  get hasRoom(): boolean {
    return this.#queuedBytes + this.channel.unsentBytes < MAX_UNSENT_BYTES && this.#busyMs < TIME_SLICE_MS;
  }

  send(...texts: string[]): void {
    this.sendEach(undefined, texts);
  }

  /** One message for each body: `prefix`, the body, and a closing brace. */
  sendEach(prefix: Buffer | undefined, bodies: readonly (string | Buffer)[]): void {
    if (this.#isClosed) return;
    this.#runs.push({ prefix, bodies: bodies.some(isLongText) ? bodies.map(offHeap) : bodies });
    const envelope = prefix?.length ?? 0;
    for (const body of bodies) this.#queuedBytes += envelope + body.length;
    this.flushSoon();
  }

  /** One read at a time, and only with room, so that all the socket's readers share one budget. */
  readonly withBackpressure: Backpressure = async (read) => {
    if (!this.#isClosed && (this.#isReading || !this.hasRoom)) {
      await new Promise<void>((resolve) => this.#waitingReaders.push(resolve));
    }
    this.#isReading = true;
    try {
      return await this.timed(read);
    } finally {
      this.#isReading = false;
      this.#admitReader();
    }
  };

  /** Runs work that may be costly. Once the socket has had its time, there is no room until the others have had theirs. */
  timed<Result>(work: () => Result): Result {
    const start = performance.now();
    try {
      return work();
    } finally {
      this.#busyMs += performance.now() - start;
      if (this.#busyMs >= TIME_SLICE_MS) this.flushSoon();
    }
  }

  flushSoon(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    if (SendBuffer.#due.push(this) > 1) return;
    setImmediate(() => {
      const due = SendBuffer.#due;
      SendBuffer.#due = [];
      for (const sendBuffer of due) {
        sendBuffer.#isDue = false;
        sendBuffer.#busyMs = 0;
        sendBuffer.flush();
        sendBuffer.offerRoom();
      }
    });
  }

  flush(): void {
    const runs = this.#runs;
    this.#runs = [];
    this.#queuedBytes = 0;
    if (!this.channel.isOpen) return;
    const trailer = this.owner.trailer();
    if (trailer !== undefined) runs.push({ prefix: undefined, bodies: [trailer] });
    if (runs.length > 0) this.channel.write(runs);
  }

  /** Lets every waiting reader go, to find that its operation has ended. */
  close(): void {
    this.#isClosed = true;
    for (const release of this.#waitingReaders.splice(0)) release();
  }

  /** The owner goes first, so that a long replay does not starve the socket's other operations. */
  offerRoom(): void {
    if (!this.hasRoom) return;
    this.owner.onRoom();
    this.#admitReader();
  }

  #admitReader(): void {
    if (this.#isReading || this.#waitingReaders.length === 0 || !this.hasRoom) return;
    this.#isReading = true;
    this.#waitingReaders.shift()?.();
  }
}
