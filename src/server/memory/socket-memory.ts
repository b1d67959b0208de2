// Each connection's buffers are bounded, but their number is not. Under a memory limit, they share budgets.
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { ReadKind } from "../../broker/deps.js";
import { atEndOfPass } from "../../runtime/event-loop.js";
import { hasMemoryLimit, memoryForClients, shareOfMemoryLimit } from "../../runtime/memory-limit.js";
import { ReceivedBytes, SMALL_BYTES } from "./received-bytes.js";
import { UnsentBytes } from "./unsent-bytes.js";

/** About what a socket takes before it has a session. */
const SOCKET_BYTES = 8 * 1024;
const HEAVY_READ_BYTES = 64 * 1024;
/** For the operations that sockets have under way, which `Operations` weighs as their load. */
const LOAD_SHARE = 1 / 16;
const BYTES_PER_LOAD = 8 * 1024;

const bySocket = new WeakMap<Duplex, SocketMemory>();
const received = new ReceivedBytes(drop);
const unsent = new UnsentBytes(drop);
let loadOfAllSockets = 0;
let dropped = 0;

/** Undefined without a memory limit, when nothing is counted. */
export function memoryOf(socket: Duplex): SocketMemory | undefined {
  if (!hasMemoryLimit()) return undefined;
  if (!bySocket.has(socket)) bySocket.set(socket, new SocketMemory(socket));
  return bySocket.get(socket);
}

/** Runs a read for a socket, once the process has room for its result. */
export function withRoomToSend<Result>(
  memory: SocketMemory | undefined,
  read: () => Promise<Result>,
  kind: ReadKind = "read",
): Promise<Result> {
  return memory === undefined ? read() : unsent.withRoom(read, kind, memory.weighNextRead());
}

/** For one port, with those that are idle or have shown no token. It is above what `Quotas` lets in, so probes get through. */
export function maxSockets(): number {
  return Math.floor(memoryForClients() / SOCKET_BYTES);
}

/** How many sockets have been closed to free memory. */
export function droppedSockets(): number {
  return dropped;
}

/**
 * One socket's part in the budgets. While it is backed up, as when its client has stopped reading, its requests count
 * with its unsent results and its operations not at all, so that it has no part in a budget that others wait for.
 */
export class SocketMemory {
  #receivedBytes = 0;
  #load = 0;
  #isBackedUp = false;
  #writtenAtLastRead = 0;

  constructor(private readonly socket: Duplex) {
    socket.on("drain", () => this.noteWritten()).once("close", () => forget(socket));
  }

  /** Counts bytes that have come, which may close the socket. A negative number takes some back. */
  addReceived(bytes: number): void {
    this.#receivedBytes += bytes;
    if (this.#isBackedUp) this.#holdUnsent();
    else if (!this.socket.destroyed) received.add(this.socket, bytes);
  }

  /** Undefined if more may be read from the socket now. */
  waitForRoom(): Promise<void> | undefined {
    return received.waitForRoom(this.socket);
  }

  /** Counts a request whose buffer is allocated before it has come, once there is room to begin it. */
  async reserve(bytes: number): Promise<void> {
    // Enough to take a place in the line.
    const beginning = Math.min(bytes, SMALL_BYTES + 1);
    this.addReceived(beginning);
    for (let room = this.waitForRoom(); room !== undefined; room = this.waitForRoom()) await room;
    this.addReceived(bytes - beginning);
  }

  /** A request of this size is no longer waiting. */
  finishRequest(bytes: number): void {
    received.endTurn(this.socket);
    this.addReceived(-bytes);
  }

  /** False while all sockets together have too much under way. One that has nothing may always start something. */
  get mayAddLoad(): boolean {
    return this.#load === 0 || loadOfAllSockets * BYTES_PER_LOAD <= shareOfMemoryLimit(LOAD_SHARE);
  }

  addLoad(load: number): void {
    this.#load += load;
    if (!this.#isBackedUp) loadOfAllSockets += load;
  }

  /** A guess, from what has been written since the last. */
  weighNextRead(): "light" | "heavy" {
    const before = this.#writtenAtLastRead;
    this.#writtenAtLastRead = (this.socket as Socket).bytesWritten;
    return this.#writtenAtLastRead - before > HEAVY_READ_BYTES ? "heavy" : "light";
  }

  /** Counts results that are about to be written. A negative number takes them back. */
  addPending(bytes: number): void {
    unsent.addPending(bytes);
  }

  /** Call this after a write to an HTTP response, which Node keeps back for a moment whether or not the client reads. */
  noteResponseWritten(): void {
    const bytes = this.socket.writableLength;
    unsent.addPending(bytes);
    atEndOfPass(() => {
      this.noteWritten();
      unsent.addPending(-bytes);
    });
  }

  /** Call this after a write. */
  noteWritten(): void {
    const { socket } = this;
    // A write that the system took whole can still ask for a drain.
    const isBackedUp = socket.writableNeedDrain && socket.writableLength > 0;
    if (isBackedUp !== this.#isBackedUp) {
      this.#isBackedUp = isBackedUp;
      loadOfAllSockets += isBackedUp ? -this.#load : this.#load;
      if (isBackedUp) received.forget(socket);
      else if (!socket.destroyed) received.add(socket, this.#receivedBytes);
    }
    this.#holdUnsent();
  }

  #holdUnsent(): void {
    const { socket } = this;
    unsent.hold(socket, this.#isBackedUp && !socket.destroyed ? socket.writableLength + this.#receivedBytes : 0);
  }
}

function drop(socket: Duplex): void {
  if (!socket.destroyed) dropped++;
  socket.destroy();
  unsent.hold(socket, 0);
}

function forget(socket: Duplex): void {
  received.forget(socket);
  unsent.hold(socket, 0);
}
