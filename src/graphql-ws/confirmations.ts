import type { ResumeRecord, ScopedSubscription } from "../client/pub-sub/operation-scope.js";
import type { Operation } from "./operation.js";
import type { PingScheduler } from "./ping-scheduler.js";

/** Bounds what a client that never answers can leave here. Beyond it, records are left to expire. */
const MAX_FINISHED = 1000;
/** A WebSocket need answer only the latest of several pings, and graphql-ws sends its own. So ours may be repeated. */
const REPEAT_AFTER_MS = 10_000;

/** What the outstanding ping will confirm. */
interface Asked {
  readonly token: string;
  readonly positions: { operation: Operation; record?: ResumeRecord; done?: string }[];
  readonly finished: (() => void)[];
  sentAt: number;
}

/**
 * Learns what has reached one client, by sending a ping behind its results. Only a pong that repeats the ping's payload
 * counts, since a client may also send pongs unasked. graphql-ws's client repeats it, after it has handed the earlier
 * results to the application. A client that does not is sent the WebSocket's own ping, whose pong must repeat it.
 */
export class Confirmations {
  readonly #progressed = new Map<ScopedSubscription, Operation>();
  readonly #finished: (() => void)[] = [];
  #asked: Asked | undefined;
  #pingCount = 0;
  #pongs: "unknown" | "repeat the payload" | "bare" = "unknown";
  #isScheduled = false;
  #isStopped = false;

  constructor(
    private readonly socket: { send(text: string): void; ping(data: string): void },
    private readonly scheduler: PingScheduler,
  ) {}

  progressed(operation: Operation, subscription: ScopedSubscription): void {
    this.#progressed.set(subscription, operation);
    this.#schedule();
  }

  /** A `complete` or an `error` is being sent. False if too many are waiting for `onConfirmed` to be kept. */
  finished(onConfirmed: () => void): boolean {
    if (this.#finished.length >= MAX_FINISHED) return false;
    this.#finished.push(onConfirmed);
    this.#schedule();
    return true;
  }

  pong(payload: Record<string, unknown> | undefined): void {
    if (typeof payload?.tailwater === "string") {
      this.#pongs = "repeat the payload";
      this.#confirm(payload.tailwater);
    } else if (this.#pongs === "unknown") {
      this.#pongs = "bare";
      if (this.#asked !== undefined) this.#send(this.#asked);
    }
  }

  webSocketPong(data: string): void {
    // An unasked pong may have made the client look as if it needed this weaker kind.
    if (this.#pongs === "bare") this.#confirm(data);
  }

  stop(): void {
    this.#isStopped = true;
  }

  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    this.scheduler.schedule(this.#ping);
  }

  readonly #ping = (): void => {
    this.#isScheduled = false;
    if (this.#isStopped) return;
    if (this.#asked !== undefined) {
      if (performance.now() - this.#asked.sentAt > REPEAT_AFTER_MS) this.#send(this.#asked);
      return;
    }
    if (this.#progressed.size + this.#finished.length === 0) return;
    const positions = [...this.#progressed].map(([{ record, done }, operation]) => ({ operation, record, done }));
    this.#progressed.clear();
    this.#asked = { token: String(++this.#pingCount), positions, finished: this.#finished.splice(0), sentAt: 0 };
    this.#send(this.#asked);
  };

  #send(asked: Asked): void {
    asked.sentAt = performance.now();
    if (this.#pongs === "bare") this.socket.ping(asked.token);
    else this.socket.send(`{"type":"ping","payload":{"tailwater":"${asked.token}"}}`);
  }

  #confirm(token: string): void {
    const asked = this.#asked;
    if (asked?.token !== token) return;
    this.#asked = undefined;
    for (const { operation, record, done } of asked.positions)
      if (operation.canConfirm) record?.confirm(done as string);
    for (const onConfirmed of asked.finished) onConfirmed();
    if (this.#progressed.size + this.#finished.length > 0) this.#schedule();
  }
}
