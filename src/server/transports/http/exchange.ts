import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Context } from "../../../graphql/context.js";
import { stopping } from "../../../model/errors.js";
import type { Caller } from "../../../model/grants.js";
import { type Limits, limitExceeded } from "../../../model/limits.js";
import { operationController } from "../../../runtime/abort.js";
import { inSlices } from "../../../runtime/slices.js";
import type { Authenticator } from "../../access/authenticator.js";
import { credentialsOf } from "../../access/credentials.js";
import { READ_AHEAD_BYTES } from "../../memory/received-bytes.js";
import { memoryOf, type SocketMemory, withRoomToSend } from "../../memory/socket-memory.js";
import { waitToParse } from "../../memory-reservation.js";
import type { Services } from "../../services.js";

/** One request and its response. */
export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly caller: Caller;
  /** Aborts when the client has gone, the server is stopping, or the token ends. Only the last gives an error. */
  readonly signal: AbortSignal;
}

/** The requests that have not been answered in full. */
export class Exchanges {
  readonly #open = new Map<ServerResponse, AbortController>();
  #isStopping = false;

  constructor(private readonly limits: Limits) {}

  /** Rejects if the client is not authenticated. Undefined if the client has gone meanwhile. */
  async begin(
    authenticator: Authenticator,
    request: IncomingMessage,
    response: ServerResponse,
  ): Promise<Exchange | undefined> {
    if (response.socket === null) await afterEarlierRequests(request, response, this.limits);
    if (this.#isStopping) throw stopping();
    const controller = operationController();
    this.#open.set(response, controller);
    response.once("close", () => {
      this.#open.delete(response);
      controller.abort("gone");
    });
    const memory = memoryOf(request.socket);
    if (memory !== undefined) response.once("prefinish", () => memory.noteWritten());
    const authenticated = authenticator.authenticate(credentialsOf(request), (error) => controller.abort(error));
    const { caller, leave } = await (memory ? countingReadAhead(request, memory, authenticated) : authenticated);
    // A POST waits to be parsed later, once its body has arrived.
    if (request.method !== "POST") await waitToParse(0);
    if (this.#open.has(response) && !(memory && request.socket.destroyed)) {
      response.once("close", leave);
      return { request, response, caller, signal: controller.signal };
    }
    leave();
    return undefined;
  }

  /** Ends the waits and streams, so that they answer with what they have, and resolves once every answer is out. */
  async stop(): Promise<void> {
    this.#isStopping = true;
    for (const controller of this.#open.values()) controller.abort("stopping");
    await Promise.allSettled([...this.#open.keys()].map((response) => once(response, "close")));
  }

  terminate(): void {
    for (const response of this.#open.keys()) response.destroy();
  }
}

/** Node takes in the start of a body before anyone reads it. */
function countingReadAhead<Value>(
  request: IncomingMessage,
  memory: SocketMemory,
  wait: Promise<Value>,
): Promise<Value> {
  const { "content-length": length = 0, "transfer-encoding": encoding } = request.headers;
  const bytes = Math.min(encoding === undefined ? Number(length) : Number.POSITIVE_INFINITY, READ_AHEAD_BYTES);
  memory.addReceived(bytes);
  // To throw away what has come.
  if (request.socket.destroyed) request.resume();
  return wait.finally(() => memory.finishRequest(bytes));
}

/** `transport` is how the caller is listed among the connections. */
export function contextFor({ broker }: Services, { request, caller, signal }: Exchange, transport: string): Context {
  const lastEventId = request.headers["last-event-id"]?.toString() || undefined;
  return {
    broker,
    ...caller,
    resumeId: undefined,
    lastEventId,
    transport,
    signal,
    withBackpressure: (read, kind) => withRoomToSend(memoryOf(request.socket), read, kind),
    runLongWork: inSlices,
  };
}

/** Why a stream whose signal has aborted is ending. */
export function interruptionOf({ signal }: Exchange): Error {
  return signal.reason instanceof Error ? signal.reason : stopping();
}

export function accepts({ headers }: IncomingMessage, mediaType: string): boolean {
  return (headers.accept ?? "").toLowerCase().includes(mediaType);
}

const waitingBySocket = new WeakMap<object, number>();

/**
 * Waits until the requests before this one on its connection have been answered, and for ever if that closes first.
 * Node would run all that a client pipelines at once, and keep their answers until the client reads them.
 */
async function afterEarlierRequests(
  { socket }: IncomingMessage,
  response: ServerResponse,
  limits: Limits,
): Promise<void> {
  const waiting = waitingBySocket.get(socket) ?? 0;
  // Node stops reading a socket only when unsent responses pile up, which these refusals bring about.
  if (waiting >= limits.maxOperations) {
    const finding = `The connection has ${waiting} pipelined requests waiting`;
    throw limitExceeded(limits, "maxOperations", finding, "Read some answers before sending more.");
  }
  waitingBySocket.set(socket, waiting + 1);
  await new Promise((resolve) => response.once("socket", resolve));
  waitingBySocket.set(socket, (waitingBySocket.get(socket) as number) - 1);
}
