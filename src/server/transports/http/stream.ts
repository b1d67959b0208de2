import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { Batch, Feed } from "../../../graphql/feed.js";
import { formatPosition, type Position } from "../../../model/position.js";
import { memoryOf, withRoomToSend } from "../../memory/socket-memory.js";
import { type Exchange, interruptionOf } from "./exchange.js";
import { type Errors, isTransient, sendErrors } from "./responses.js";

/** How one kind of response writes a feed. */
export interface StreamFormat<Event> {
  contentType: string;
  /** Sent straight after the headers. */
  opening: string;
  /** `position` is the reader's once it has this event, if the feed has positions. */
  event(event: Event, position: () => string | undefined): string;
  /** For a format that can send a position without an event. */
  position?(position: string): string;
  heartbeat?: string;
  completion(): string;
  /** The end of a stream that failed. Undefined aborts the connection, so that the response does not look complete. */
  failure(errors: Errors): string | undefined;
  /** Whether a request that cannot be served gets an error status, and not a stream that contains the error. */
  refusesWithStatus: boolean;
  /** Whether its clients reconnect after any end of a stream, and never after a status other than 200. */
  isEventStream: boolean;
}

export interface StreamSource<Event, Item> {
  open(): Promise<Feed<Event, Item>>;
  explain(error: unknown): Errors;
  heartbeatMs: number;
}

/** The status waits this long for the first read. In an outage, a proxy would give up on a response with none. */
const STATUS_WAIT_MS = 1000;

/** Writes a feed to a response, as fast as the client takes it, until either ends. */
export async function streamFeed<Event, Item>(
  exchange: Exchange,
  format: StreamFormat<Event>,
  source: StreamSource<Event, Item>,
): Promise<void> {
  const { request, response, signal } = exchange;
  const writer = new StreamWriter(exchange, format, source.heartbeatMs);
  let feed: Feed<Event, Item> | undefined;
  const close = (): void => feed?.close();
  signal.addEventListener("abort", close);
  try {
    feed = await source.open();
    writer.startAt(feed.position);
    // A client that reconnects after the end gets 204, the only status that stops an EventSource cleanly.
    const mayHaveEnded = format.isEventStream && request.headers["last-event-id"] !== undefined;
    if (!mayHaveEnded && !format.refusesWithStatus) writer.begin();
    const memory = memoryOf(request.socket);
    const take = feed.take.bind(feed);
    const sendBatch = async (): Promise<void> => {
      if (signal.aborted) return;
      const batch = await take();
      if (!mayHaveEnded) writer.begin();
      writer.write(batch);
      memory?.noteResponseWritten();
    };
    while (!signal.aborted && (await feed.ready())) {
      await withRoomToSend(memory, sendBatch, feed.readKind);
      if (response.writableNeedDrain) await once(response, "drain", { signal });
    }
    if (signal.aborted) throw interruptionOf(exchange);
    if (mayHaveEnded && !response.headersSent) response.writeHead(204).end();
    else writer.end(format.completion());
  } catch (error) {
    const errors = source.explain(signal.aborted ? interruptionOf(exchange) : error);
    const shouldReconnect = format.isEventStream && isTransient(errors);
    if (!response.headersSent && format.refusesWithStatus && !shouldReconnect) sendErrors(response, errors);
    else writer.end(shouldReconnect ? "" : format.failure(errors));
  } finally {
    close();
    signal.removeEventListener("abort", close);
    writer.stop();
  }
}

class StreamWriter<Event> {
  readonly #timers: NodeJS.Timeout[];
  /** The reader's position, which can be past the last event, and the last one sent to the client. */
  #position: Position | undefined;
  #sentPosition: string | undefined;

  constructor(
    private readonly exchange: Exchange,
    private readonly format: StreamFormat<Event>,
    heartbeatMs: number,
  ) {
    this.#timers = [
      setTimeout(() => this.begin(), STATUS_WAIT_MS),
      setInterval(() => this.#sendHeartbeat(), heartbeatMs),
    ];
  }

  /** Sent at once, so that a client which is cut off before its first event still resumes from here. */
  startAt(position: Position | undefined): void {
    this.#position = position;
    if (this.exchange.response.headersSent) this.#sendPosition();
  }

  begin(): void {
    const { response } = this.exchange;
    if (response.headersSent) return;
    response.writeHead(200, {
      "content-type": this.format.contentType,
      "cache-control": "no-store, no-transform",
      // nginx otherwise delays a response until its buffer is full.
      "x-accel-buffering": "no",
      "x-content-type-options": "nosniff",
    });
    response.flushHeaders();
    this.#send(this.format.opening);
    this.#sendPosition();
  }

  write({ events, position, positionAt, isRenewal }: Batch<Event>): void {
    if (events.length > 0) this.begin();
    const sendablePosition = (index: number): string | undefined => {
      const at = positionAt?.(index) ?? position;
      this.#sentPosition = at && formatPosition(at);
      return this.#sentPosition;
    };
    this.#send(events.map((event, index) => this.format.event(event, () => sendablePosition(index))).join(""));
    this.#position = position ?? this.#position;
    if (isRenewal && this.exchange.response.headersSent) this.#sendPosition();
  }

  end(text: string | undefined): void {
    const { response } = this.exchange;
    this.begin();
    this.#sendPosition();
    if (text === undefined) abortResponse(response);
    else response.end(text);
  }

  stop(): void {
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #sendHeartbeat(): void {
    if (this.exchange.response.writableNeedDrain) return;
    this.begin();
    this.#sendPosition();
    this.#send(this.format.heartbeat);
  }

  #sendPosition(): void {
    const text = this.#position && formatPosition(this.#position);
    if (text !== undefined && text !== this.#sentPosition) this.#send(this.format.position?.(text));
    this.#sentPosition = text;
  }

  #send(text: string | undefined): void {
    if (text) this.exchange.response.write(text);
  }
}

/** Over HTTP/1.0, which nginx speaks by default, a close is how a whole response ends. Only a reset differs. */
function abortResponse({ socket, chunkedEncoding }: ServerResponse): void {
  try {
    if (chunkedEncoding) socket?.end();
    else socket?.resetAndDestroy();
  } catch {
    // Only plain TCP can be reset.
    socket?.destroy();
  }
}
