// Each connection's buffers are bounded, but their number is not. Under a memory limit, all share two budgets.
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import { hasMemoryLimit, memoryForClients } from "../../runtime/memory-limit.js";
import { ReceivedBytes, SMALL_BYTES } from "./received-bytes.js";
import { UnsentBytes } from "./unsent-bytes.js";

/** About what a socket takes before it has a session. */
const SOCKET_BYTES = 8 * 1024;
const HEAVY_READ_BYTES = 64 * 1024;

const bySocket = new WeakMap<Duplex, SocketMemory>();
const received = new ReceivedBytes(drop);
const unsent = new UnsentBytes(drop);
let dropped = 0;

/** Undefined without a memory limit, when nothing is counted. */
export function memoryOf(socket: Duplex): SocketMemory | undefined {
  if (!hasMemoryLimit()) return undefined;
  if (!bySocket.has(socket)) bySocket.set(socket, new SocketMemory(socket));
  return bySocket.get(socket);
}

/** Runs a read for a socket, once the process has room for its result. */
export function withRoomToSend<Result>(memory: SocketMemory | undefined, read: () => Promise<Result>): Promise<Result> {
  return memory === undefined ? read() : unsent.withRoom(read, memory.weighNextRead());
}

/** For one port, with those that are idle or have shown no token. It is above what `Quotas` lets in, so probes get through. */
export function maxSockets(): number {
  return Math.floor(memoryForClients() / SOCKET_BYTES);
}

/** How many sockets have been closed to free memory. */
export function droppedSockets(): number {
  return dropped;
}

/** One socket's part in the budgets. */
export class SocketMemory {
  #writtenAtLastRead = 0;

  constructor(private readonly socket: Duplex) {
    socket.on("drain", () => this.noteUnsent()).once("close", () => forget(socket));
  }

  /** Counts bytes that have come, which may close the socket. A negative number takes some back. */
  addReceived(bytes: number): void {
    if (!this.socket.destroyed) received.add(this.socket, bytes);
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
    received.finish(this.socket, bytes);
  }

  /** A guess, from what has been written since the last. */
  weighNextRead(): "light" | "heavy" {
    const before = this.#writtenAtLastRead;
    this.#writtenAtLastRead = (this.socket as Socket).bytesWritten;
    return this.#writtenAtLastRead - before > HEAVY_READ_BYTES ? "heavy" : "light";
  }

  /** Call this after a write, or with what is about to be written. */
  noteUnsent(pendingBytes = 0): void {
    const { socket } = this;
    if (!socket.destroyed) unsent.set(socket, pendingBytes + (socket.writableNeedDrain ? socket.writableLength : 0));
  }
}

function drop(socket: Duplex): void {
  if (!socket.destroyed) dropped++;
  socket.destroy();
  unsent.set(socket, 0);
}

function forget(socket: Duplex): void {
  received.forget(socket);
  unsent.set(socket, 0);
}
