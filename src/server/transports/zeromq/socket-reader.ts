import type { Socket } from "node:net";
import { memoryOf, type SocketMemory } from "../../memory/socket-memory.js";

/** The connection has ended, or its peer has broken the protocol. Either way there is no more to read. */
export class PeerGone extends Error {}

/** Reads a socket by counts of bytes. While nothing is asked for, TCP holds the peer back. */
export class SocketReader {
  readonly #chunks: AsyncIterator<Buffer>;
  readonly #memory: SocketMemory | undefined;
  #rest: Buffer = Buffer.alloc(0);

  constructor(socket: Socket) {
    this.#chunks = socket[Symbol.asyncIterator]();
    this.#memory = memoryOf(socket);
  }

  async read(length: number): Promise<Buffer> {
    if (length <= this.#rest.length) return this.#take(length);
    if (this.#memory !== undefined) await this.#memory.reserve(length);
    // One buffer, since a list of chunks of one byte each would take far more memory than `length`.
    const whole = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length; ) filled += (await this.#readUpTo(length - filled)).copy(whole, filled);
    this.#memory?.addReceived(-length);
    return whole;
  }

  async skip(length: number): Promise<void> {
    for (let left = length; left > 0; ) left -= (await this.#readUpTo(left)).length;
  }

  async #readUpTo(length: number): Promise<Buffer> {
    if (this.#rest.length === 0) {
      const chunk = await this.#chunks.next().catch(() => undefined);
      if (chunk === undefined || chunk.done) throw new PeerGone();
      this.#rest = chunk.value;
    }
    return this.#take(length);
  }

  #take(length: number): Buffer {
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }
}
