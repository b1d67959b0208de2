import type { Duplex } from "node:stream";
import type { ReadKind } from "../../broker/deps.js";
import { DEFAULT_LIMITS } from "../../model/limits.js";
import { Queue } from "../../model/queue.js";
import { noteTraffic } from "../../runtime/heap-growth.js";
import { cacheSize, setUnsentBytes, shareOfMemoryLimit, UNSENT_SHARE } from "../../runtime/memory-limit.js";

/** No page is smaller than its one message, so enough of them pass any budget. */
const DROP_AT_TIMES_BUDGET = 2;
/** Live readers share the bytes of a large message, so the count can be far too high. The process must be this full too. */
const DROP_AT_SHARE_IN_USE = 1 / 2;

const budgetBytes = (): number => shareOfMemoryLimit(UNSENT_SHARE);

/** The reads of one kind that are under way, and those that wait to start. */
interface Reads {
  running: number;
  readonly light: Queue<() => void>;
  readonly heavy: Queue<() => void>;
}

const noReads = (): Reads => ({ running: 0, light: new Queue(), heavy: new Queue() });
const waitingCount = ({ light, heavy }: Reads): number => light.length + heavy.length;

/**
 * Results on their way out. A read waits only for the broker's own work, and never for a client: what clients have not
 * read makes pages smaller. If that is not enough, those that have been behind for longest are dropped. They lose
 * nothing, since a reader resumes from the log.
 */
export class UnsentBytes {
  /** What is kept for sockets that are backed up, oldest first. */
  readonly #held = new Map<Duplex, number>();
  #heldBytes = 0;
  #pendingBytes = 0;
  readonly #reads: Record<ReadKind, Reads> = { read: noReads(), lease: noReads() };

  constructor(private readonly drop: (socket: Duplex) => void) {}

  hold(socket: Duplex, bytes: number): void {
    const growth = bytes - (this.#held.get(socket) ?? 0);
    if (growth === 0) return;
    this.#heldBytes += growth;
    if (bytes === 0) this.#held.delete(socket);
    else this.#held.set(socket, bytes);
    this.#noteChange(growth);
    if (growth < 0) return;
    for (const oldest of this.#held.keys()) {
      // Without this socket's, so that one huge result costs nobody a connection.
      if (this.#heldBytes - (this.#held.get(socket) ?? 0) <= budgetBytes() * DROP_AT_TIMES_BUDGET) return;
      if (process.memoryUsage.rss() < shareOfMemoryLimit(DROP_AT_SHARE_IN_USE)) return;
      this.drop(oldest);
    }
  }

  /** Counts results that will be written in this pass of the event loop. A negative number takes them back. */
  addPending(bytes: number): void {
    this.#pendingBytes += bytes;
    this.#noteChange(bytes);
    if (bytes >= 0) return;
    this.#startWaiting(this.#reads.lease);
    this.#startWaiting(this.#reads.read);
  }

  /** Runs a read once there is room for a page of results. Light ones go first, so that live readers pass replays. */
  async withRoom<Result>(read: () => Promise<Result>, kind: ReadKind, weight: "light" | "heavy"): Promise<Result> {
    const reads = this.#reads[kind];
    if (waitingCount(reads) === 0 && this.#hasRoom(reads)) reads.running++;
    else await new Promise<void>((resolve) => reads[weight].push(resolve));
    try {
      return await read();
    } finally {
      reads.running--;
      this.#startWaiting(reads);
    }
  }

  #noteChange(growth: number): void {
    setUnsentBytes(this.#heldBytes + this.#pendingBytes);
    if (growth > 0) noteTraffic(growth);
  }

  #hasRoom({ running }: Reads): boolean {
    return this.#pendingBytes + running * cacheSize(DEFAULT_LIMITS.maxPageBytes) < budgetBytes();
  }

  #startWaiting(reads: Reads): void {
    while (waitingCount(reads) > 0 && this.#hasRoom(reads)) {
      reads.running++;
      (reads.light.length > 0 ? reads.light : reads.heavy).shift()?.();
    }
  }
}
