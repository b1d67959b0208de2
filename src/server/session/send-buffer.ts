import { type Backpressure, LEASES_AT_ONCE, type ReadKind } from "../../broker/deps.js";
import { atEndOfPass } from "../../runtime/event-loop.js";
import { fitPage } from "../../runtime/memory-limit.js";
import { TimeSlice } from "../../runtime/scheduler.js";
import { type SocketMemory, withRoomToSend } from "../memory/socket-memory.js";
import { type Channel, MAX_UNSENT_BYTES, type MessageRun } from "./channel.js";
import type { Liveness } from "./liveness.js";

/** How long one connection's work may keep the event loop from the others. */
const TIME_SLICE_MS = 10;

/** Many results can be ready in one pass of the event loop, and the heap must not have to hold them all. */
const LONG_TEXT_LENGTH = 256 * 1024;

const isLongText = (body: string | Buffer): boolean => typeof body === "string" && body.length > LONG_TEXT_LENGTH;
const offHeap = (body: string | Buffer): string | Buffer => (isLongText(body) ? Buffer.from(body) : body);

/** How many more reads of one kind may start, and those that wait to. */
interface Turns {
  free: number;
  readonly waiting: (() => void)[];
}

export interface SendBufferListener {
  /** The last chance to add to what is about to be written. */
  beforeWrite(): void;
  /** `hasRoom` is true again, after it was found false. */
  onRoom(): void;
}

/**
 * Gathers what one connection sends during a pass of the event loop, and writes it together. It has no room while the
 * client is not reading, or the connection has had its share of the pass. Then nothing should produce more results.
 */
export class SendBuffer {
  readonly #slice = new TimeSlice(TIME_SLICE_MS);
  readonly #reads: Turns = { free: 1, waiting: [] };
  #leases: Turns | undefined;
  #runs: MessageRun[] = [];
  #bytes = 0;
  #isFlushDue = false;
  #wasFull = false;
  #isClosed = false;

  constructor(
    private readonly channel: Channel,
    private readonly liveness: Liveness,
    private readonly listener: SendBufferListener,
  ) {}

  get memory(): SocketMemory | undefined {
    return this.channel.memory;
  }

  get hasRoom(): boolean {
    const hasRoom = this.#bytes + this.channel.unsentBytes < fitPage(MAX_UNSENT_BYTES) && !this.#slice.isSpent;
    this.#wasFull ||= !hasRoom;
    return hasRoom;
  }

  send(...texts: string[]): void {
    this.#add(undefined, texts);
  }

  /** A subscription's results. Each message is `prefix`, the result, and a closing brace. */
  sendResults(prefix: Buffer, results: readonly (string | Buffer)[]): void {
    let start = 0;
    for (let end = 1; end <= results.length; end++) {
      if (!this.liveness.sent((results[end - 1] as string | Buffer).length)) continue;
      this.#add(prefix, results.slice(start, end));
      this.sendPingFrame("");
      start = end;
    }
    if (start < results.length) this.#add(prefix, start === 0 ? results : results.slice(start));
  }

  sendPingFrame(payload: string): void {
    this.#add(undefined, [payload], true);
  }

  #add(prefix: Buffer | undefined, bodies: readonly (string | Buffer)[], isPing = false): void {
    if (this.#isClosed) return;
    this.#runs.push({ prefix, bodies: bodies.some(isLongText) ? bodies.map(offHeap) : bodies, isPing });
    const envelope = prefix?.length ?? 0;
    const before = this.#bytes;
    for (const body of bodies) this.#bytes += envelope + body.length;
    this.memory?.addPending(this.#bytes - before);
    this.flushSoon();
  }

  /** One read and a few leases at a time, and only with room, so that all the connection's readers share one budget. */
  readonly withBackpressure: Backpressure = async (read, kind = "read") => {
    const turns = this.#turnsFor(kind);
    if (this.#isClosed || (turns.free > 0 && turns.waiting.length === 0 && this.hasRoom)) turns.free--;
    else await new Promise<void>((resolve) => turns.waiting.push(resolve));
    try {
      return await withRoomToSend(this.memory, () => this.measure(read), kind);
    } finally {
      turns.free++;
      this.#startWaiting(turns);
    }
  };

  /** Runs work that may be costly, and counts it against the connection's time slice. */
  measure<Result>(work: () => Result): Result {
    try {
      return this.#slice.measure(work);
    } finally {
      // The flush is what finds that there is room again.
      if (this.#slice.isSpent) this.flushSoon();
    }
  }

  flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    atEndOfPass(() => {
      this.flush();
      this.#isFlushDue = false;
      this.checkRoom();
    });
  }

  flush(): void {
    if (this.channel.isOpen) this.listener.beforeWrite();
    const runs = this.#runs;
    this.#runs = [];
    this.memory?.addPending(-this.#bytes);
    this.#bytes = 0;
    if (this.channel.isOpen && runs.length > 0) this.channel.write(runs);
    this.memory?.noteWritten();
  }

  /** Call this when the channel has drained. The listener goes first, so that a long replay starves no request. */
  checkRoom(): void {
    if (!this.hasRoom || !this.#wasFull) return;
    this.#wasFull = false;
    this.listener.onRoom();
    this.#startWaiting(this.#leases);
    this.#startWaiting(this.#reads);
  }

  /** Lets every waiting reader go, to find that its operation has ended. */
  close(): void {
    this.#isClosed = true;
    for (const turns of [this.#reads, this.#leases]) for (const release of turns?.waiting.splice(0) ?? []) release();
  }

  #turnsFor(kind: ReadKind): Turns {
    if (kind === "read") return this.#reads;
    this.#leases ??= { free: LEASES_AT_ONCE, waiting: [] };
    return this.#leases;
  }

  #startWaiting(turns: Turns | undefined): void {
    while (turns !== undefined && turns.free > 0 && turns.waiting.length > 0 && this.hasRoom) {
      turns.free--;
      turns.waiting.shift()?.();
    }
  }
}
