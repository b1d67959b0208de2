import type { GraphQLFormattedError } from "graphql";
import type { ConnectedClient } from "../../broker/presence/connected-client.js";
import type { GraphQLRequest, Operation } from "../../graphql/execute/executor.js";
import type { Result } from "../../graphql/execute/render.js";
import type { Feed } from "../../graphql/feed.js";
import type { Caller } from "../../model/grants.js";
import { limitExceeded } from "../../model/limits.js";
import { formatPosition, type Position } from "../../model/position.js";
import { readTraceContext } from "../../model/trace-context.js";
import { defer } from "../../runtime/event-loop.js";
import { inSlices, type RunLongWork } from "../../runtime/slices.js";
import type { MemoryReservation } from "../memory-reservation.js";
import type { Services } from "../services.js";
import type { Confirmations } from "./confirmations.js";
import { OperationContext } from "./operation-context.js";
import type { SendBuffer } from "./send-buffer.js";
import type { Subprotocol } from "./subprotocols.js";

/**
 * How much brief work a socket may have under way before its next operation has to wait. A query weighs more than a
 * mutation because its answer may be a whole page.
 */
const MAX_LOAD = 512;
const QUERY_LOAD = 32;
/** For a write whose answer loads a message from the log, however little of it is selected. */
const TAKING_LOAD = 8;
/** An operation keeps its request in memory. Up to this size, the number of them is bound enough. */
const UNCOUNTED_REQUEST_BYTES = 16 * 1024;

export interface OperationsListener {
  /** A brief operation has ended, so `canStart` or `isQuiet` may have become true. */
  onOperationDone(): void;
}

/** A subscription, or a read or pull that waits. */
interface Lasting {
  /** What it counts towards `#lastingBytes`. */
  bytes: number;
  isSubscription: boolean;
  /** Stops counting it among its user's operations. */
  release(): void;
}

/** Runs the operations of one connection, and writes their results to its send buffer. */
export class Operations {
  readonly #running = new Map<string, OperationContext>();
  readonly #lasting = new Map<OperationContext, Lasting>();
  readonly #client: ConnectedClient;
  #load = 0;
  #requestBytes = 0;
  #lastingBytes = 0;
  #pausedOperations = 0;
  #isPaused = false;

  constructor(
    private readonly services: Services,
    private readonly caller: Caller,
    private readonly subprotocol: Subprotocol,
    private readonly sendBuffer: SendBuffer,
    private readonly confirmations: Confirmations,
    private readonly listener: OperationsListener,
  ) {
    this.#client = services.broker.presence.connect(caller.user, subprotocol.transport);
  }

  get canStart(): boolean {
    const { maxRequestBytes } = this.services.broker.settings;
    if (this.#isPaused || this.#pausedOperations > 0) return false;
    if (this.sendBuffer.memory?.mayAddLoad === false) return false;
    return this.#load < MAX_LOAD && this.#requestBytes < maxRequestBytes && this.sendBuffer.hasRoom;
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  readonly #runLongWork: RunLongWork = (work) => inSlices(work, (rest) => this.#holdOthers(rest));

  /** No operation starts meanwhile, so that none overtakes the one that has paused. */
  #holdOthers<Value>(pause: Promise<Value>): Promise<Value> {
    this.#pausedOperations++;
    // Deferred, so that the operation which paused goes on first.
    return pause.finally(() =>
      defer(() => {
        this.#pausedOperations--;
        this.listener.onOperationDone();
      }),
    );
  }

  /** Whether every operation that will end by itself soon has done so. */
  get isQuiet(): boolean {
    return this.#load === 0;
  }

  has(id: string): boolean {
    return this.#running.has(id);
  }

  /** Releases `reservation` when the operation is over. */
  start(id: string, request: GraphQLRequest, requestBytes: number, reservation: MemoryReservation | undefined): void {
    let prepared: Operation | Promise<Operation>;
    try {
      prepared = this.sendBuffer.measure(() => this.services.executor.prepareWithLatestTypes(request));
    } catch (error) {
      this.#refuseToStart(id, error, reservation);
      return;
    }
    if (!(prepared instanceof Promise)) {
      this.#run(id, prepared, request, requestBytes, reservation);
      return;
    }
    this.#holdOthers(prepared)
      .then(
        (operation) =>
          this.#isPaused ? reservation?.release() : this.#run(id, operation, request, requestBytes, reservation),
        (error: unknown) => (this.#isPaused ? reservation?.release() : this.#refuseToStart(id, error, reservation)),
      )
      .catch(this.services.report);
  }

  #refuseToStart(id: string, error: unknown, reservation: MemoryReservation | undefined): void {
    reservation?.release();
    this.refuse(id, this.services.executor.formatErrors(error));
  }

  #run(
    id: string,
    operation: Operation,
    request: GraphQLRequest,
    requestBytes: number,
    reservation: MemoryReservation | undefined,
  ): void {
    const { broker } = this.services;
    const keptBytes = requestBytes > UNCOUNTED_REQUEST_BYTES ? requestBytes : 0;
    let lasting: Lasting | undefined;
    try {
      reservation?.keepFor(operation, this.caller.user);
      if (operation.isLasting) lasting = this.#countAsLasting(operation, keptBytes);
    } catch (error) {
      this.#refuseToStart(id, error, reservation);
      return;
    }
    const context = new OperationContext(
      id,
      this.caller,
      broker,
      this.sendBuffer.withBackpressure,
      this.#runLongWork,
      this.#client,
      this.confirmations,
      request.extensions == null ? undefined : readTraceContext(request.extensions),
    );
    const position = request.extensions?.position;
    if (position === null || typeof position === "string") {
      context.wantsPositions = true;
      context.lastEventId = position ?? undefined;
    }
    this.#running.set(id, context);
    if (lasting !== undefined) {
      this.#lasting.set(context, lasting);
      this.#lastingBytes += keptBytes;
    }
    const run =
      operation.type === "subscription"
        ? this.#stream(operation, context)
        : this.#answer(operation, context, requestBytes);
    (reservation === undefined ? run : run.finally(() => reservation.release())).catch(this.services.report);
  }

  refuse(id: string, errors: GraphQLFormattedError[]): void {
    this.sendBuffer.send(JSON.stringify({ id, type: "error", payload: this.subprotocol.errorPayload(errors) }));
  }

  /** The client has ended it. False if it was not running. */
  cancel(id: string): boolean {
    const context = this.#running.get(id);
    if (context === undefined) return false;
    this.#remove(context);
    context.stop("client");
    return true;
  }

  /** Starts and streams nothing more. Operations stay open, so that the client sends them again when it reconnects. */
  pause(): void {
    this.#isPaused = true;
  }

  /** Leaves the waiting reads and pulls unanswered, so that they learn nothing more and the client sends them again. */
  abandonWaits(): void {
    for (const [context, { isSubscription }] of this.#lasting)
      if (!isSubscription && this.#remove(context)) context.stop("disconnect");
  }

  disconnect(): void {
    this.pause();
    for (const context of this.#running.values()) if (this.#remove(context)) context.stop("disconnect");
    this.services.broker.presence.disconnect(this.#client);
  }

  #countAsLasting(operation: Operation, keptBytes: number): Lasting {
    const { settings, quotas } = this.services.broker;
    const advice = "End some, or open another socket.";
    if (this.#lasting.size >= settings.maxOperations) {
      const finding = `The socket has ${this.#lasting.size} subscriptions and waits open`;
      throw limitExceeded(settings, "maxOperations", finding, advice);
    }
    const bytes = this.#lastingBytes + keptBytes;
    if (bytes > settings.maxRequestBytes) {
      const finding = `The socket's large subscriptions and waits would come to ${bytes} bytes`;
      throw limitExceeded(settings, "maxRequestBytes", finding, advice);
    }
    const release = quotas.acquire(this.caller.user, "maxOperationsPerUser");
    return { bytes: keptBytes, isSubscription: operation.type === "subscription", release };
  }

  /** False if it had ended already, in which case the client expects nothing more under its id. */
  #remove(context: OperationContext): boolean {
    const lasting = this.#lasting.get(context);
    this.#lastingBytes -= lasting?.bytes ?? 0;
    lasting?.release();
    this.#lasting.delete(context);
    return this.#running.get(context.id) === context && this.#running.delete(context.id);
  }

  async #answer(operation: Operation, context: OperationContext, requestBytes: number): Promise<void> {
    const load = loadOf(operation);
    const bytes = operation.isLasting ? 0 : requestBytes;
    this.#addLoad(load, bytes);
    try {
      const result = await operation.execute(context);
      if (!this.#remove(context)) return;
      this.sendBuffer.send(
        `${this.#envelope(context)}${result}}`,
        `{"id":${JSON.stringify(context.id)},"type":"complete"}`,
      );
    } finally {
      this.#addLoad(-load, -bytes);
      context.finish();
    }
  }

  /** The start of a message that holds a result. */
  #envelope({ id }: OperationContext): string {
    return `{"id":${JSON.stringify(id)},"type":"${this.subprotocol.resultType}","payload":`;
  }

  #addLoad(load: number, requestBytes: number): void {
    this.#load += load;
    this.sendBuffer.memory?.addLoad(load);
    this.#requestBytes += requestBytes;
    if (load < 0) this.listener.onOperationDone();
  }

  async #stream(operation: Operation, context: OperationContext): Promise<void> {
    let feed: Feed<Result> | undefined;
    try {
      feed = await this.#open(operation, context);
      if (context.wantsPositions) this.#sendPosition(context, feed.position);
      const sendBatch = this.#sendBatch.bind(this, feed, context);
      while ((await feed.ready()) && !this.#isPaused) await this.sendBuffer.withBackpressure(sendBatch, feed.readKind);
      if (this.#isPaused || !this.#remove(context)) return;
      this.sendBuffer.send(JSON.stringify({ id: context.id, type: "complete" }));
    } catch (error) {
      if (this.#isPaused || !this.#remove(context)) return;
      this.refuse(context.id, operation.explain(error));
    }
    feed?.close();
    if (feed?.resumeRecord !== undefined) this.confirmations.finished(feed.resumeRecord);
  }

  async #open(operation: Operation, context: OperationContext): Promise<Feed<Result>> {
    this.#addLoad(1, 0);
    // One that waits for the application must hold up neither the socket's other operations nor a stop.
    context.onLongWait = () => {
      context.onLongWait = undefined;
      this.#addLoad(-1, 0);
    };
    try {
      const feed = await operation.subscribe(context);
      context.whenStopped(() => {
        feed.close();
        if (feed.resumeRecord === undefined) return;
        this.confirmations.forget(feed.resumeRecord);
        if (context.stoppedBy === "client") feed.resumeRecord.drop();
        else feed.resumeRecord.release();
      });
      return feed;
    } finally {
      context.onLongWait?.();
    }
  }

  #sendPosition(context: OperationContext, position: Position | undefined): void {
    if (position === undefined || context.stoppedBy !== undefined) return;
    this.sendBuffer.send(`${this.#envelope(context)}{"extensions":{"position":"${formatPosition(position)}"}}}`);
  }

  async #sendBatch(feed: Feed<Result>, context: OperationContext): Promise<void> {
    if (context.stoppedBy !== undefined || this.#isPaused) return;
    const { events, position, isRenewal } = await feed.take();
    if (context.stoppedBy !== undefined) return;
    // Made for each batch, since a small buffer that is kept would keep its whole pool.
    if (events.length > 0) this.sendBuffer.sendResults(Buffer.from(this.#envelope(context)), events);
    if (context.wantsPositions && (events.length > 0 || isRenewal)) this.#sendPosition(context, position);
    if (feed.resumeRecord === undefined || position === undefined) return;
    if (events.length > 0) this.confirmations.sent(feed.resumeRecord, position);
    else this.confirmations.skipped(feed.resumeRecord, position);
  }
}

function loadOf({ isLasting, type, takesMessages }: Operation): number {
  if (isLasting) return 0;
  return type === "query" ? QUERY_LOAD : takesMessages ? TAKING_LOAD : 1;
}
