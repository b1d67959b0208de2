import type { ScopedSubscription } from "../client/pub-sub/operation-scope.js";
import { Confirmations } from "./confirmations.js";
import type { OperationIdentity } from "./identify-operation.js";
import { Operation, type OperationHost } from "./operation.js";
import type { PingScheduler } from "./ping-scheduler.js";

/** The part of a `ws` WebSocket that is used. */
export interface ClientSocket {
  readonly readyState: number;
  send(text: string): void;
  ping(data: string): void;
  close(code: number, reason: string): void;
  prependListener(event: "message" | "pong", listener: (data: Buffer) => void): unknown;
  prependListener(event: "close", listener: () => void): unknown;
}

const OPEN = 1;
/** graphql-ws clients reconnect after it. */
const SERVICE_RESTART = 1012;
/** A `pong` or a `complete` is shorter than this. Longer messages are not parsed a second time. */
const MAX_CONTROL_BYTES = 512;

/**
 * One client's socket, with its subscription operations. It reads the socket beside graphql-ws, whose hooks cannot tell
 * a client's `complete` from a closed socket. Only the first means that the client will not come back.
 */
export class ClientConnection implements OperationHost {
  readonly #operations = new Map<string, Operation>();
  readonly #confirmations: Confirmations;

  constructor(
    private readonly socket: ClientSocket,
    pings: PingScheduler,
  ) {
    if (typeof socket?.prependListener !== "function" || typeof socket.ping !== "function")
      throw new Error('resumable() needs a socket of the ws package in ctx.extra, as "graphql-ws/use/ws" gives.');
    this.#confirmations = new Confirmations(socket, pings);
    socket.prependListener("message", (data) => this.#receive(data));
    socket.prependListener("pong", (data) => this.#confirmations.webSocketPong(data.toString()));
    socket.prependListener("close", () => this.#endAll());
  }

  open(id: string, identity: OperationIdentity | undefined): Operation {
    const operation = new Operation(this, id, identity);
    this.#operations.get(id)?.end();
    // The socket may have closed while the context was being made, and there will be no second event.
    if (this.socket.readyState === OPEN) this.#operations.set(id, operation);
    else operation.end();
    return operation;
  }

  progressed(operation: Operation, subscription: ScopedSubscription): void {
    this.#confirmations.progressed(operation, subscription);
  }

  finished(operation: Operation): void {
    if (this.#operations.get(operation.id) !== operation) return;
    // It stays listed until the end is confirmed, since the client's own `complete` may already be on its way.
    const onConfirmed = (): void => this.#drop(operation);
    if (operation.hasRecords && this.#confirmations.finished(onConfirmed)) return;
    operation.canConfirm = false;
    this.#operations.delete(operation.id);
  }

  disconnect(): void {
    this.socket.close(SERVICE_RESTART, "Service restart");
    this.#endAll();
  }

  #receive(data: Buffer): void {
    const message = data.length <= MAX_CONTROL_BYTES ? parseOrIgnore(data.toString()) : undefined;
    if (message?.type === "pong") this.#confirmations.pong(message.payload);
    const completed = message?.type === "complete" ? this.#operations.get(message.id) : undefined;
    if (completed !== undefined) this.#drop(completed);
  }

  #drop(operation: Operation): void {
    operation.drop();
    if (this.#operations.get(operation.id) === operation) this.#operations.delete(operation.id);
  }

  #endAll(): void {
    for (const operation of this.#operations.values()) operation.end();
    this.#operations.clear();
    this.#confirmations.stop();
  }
}

/** graphql-ws closes the socket for a message that is not valid. */
function parseOrIgnore(text: string): { type?: unknown; id: string; payload?: Record<string, unknown> } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
