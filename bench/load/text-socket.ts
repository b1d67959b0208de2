import { connect, type Socket } from "node:net";

const LONGEST_MESSAGE_BYTES = 1024 * 1024;
/** One buffer serves every socket. An unfinished message is put back in front of the chunk that continues it. */
const shared = Buffer.allocUnsafe(LONGEST_MESSAGE_BYTES + 256 * 1024);
const CARRIAGE_RETURN = 0x0d;
const DIGIT_ZERO = 0x30;

/** Handles the message at `start`, and returns where the next begins, or undefined if it is not whole yet. */
export type ReadMessage = (bytes: Buffer, start: number, lineEnd: number) => number | undefined;

/** For protocols whose messages begin with a line. It reads and writes as thriftily as `LightWebSocket`. */
export class TextSocket {
  private readonly socket: Socket;
  private unfinished: Buffer | undefined;
  private outgoing = "";
  private closed = false;

  constructor(
    url: URL,
    private readonly readMessage: ReadMessage,
    private readonly onFailure: (error: Error) => void,
  ) {
    this.socket = connect({
      host: url.hostname,
      port: Number(url.port),
      noDelay: true,
      onread: { buffer: shared.subarray(LONGEST_MESSAGE_BYTES), callback: (length) => this.onChunk(length) },
    });
    this.socket.on("error", (error) => this.fail(error));
    this.socket.on("close", () => this.fail(new Error("The server dropped the connection.")));
  }

  /** All that is sent in reaction to one chunk leaves in one write. */
  send(text: string): void {
    if (this.outgoing === "") process.nextTick(() => this.flush());
    this.outgoing += text;
  }

  close(): void {
    this.closed = true;
    this.socket.destroy();
  }

  private flush(): void {
    if (!this.closed) this.socket.write(this.outgoing);
    this.outgoing = "";
  }

  private onChunk(length: number): boolean {
    try {
      const from = LONGEST_MESSAGE_BYTES - (this.unfinished?.length ?? 0);
      this.unfinished?.copy(shared, from);
      const bytes = shared.subarray(from, LONGEST_MESSAGE_BYTES + length);
      const end = this.walk(bytes);
      this.unfinished = end < bytes.length ? Buffer.from(bytes.subarray(end)) : undefined;
    } catch (error) {
      this.fail(error as Error);
    }
    return true;
  }

  private walk(bytes: Buffer): number {
    for (let start = 0; ; ) {
      let lineEnd = start;
      while (lineEnd < bytes.length && bytes[lineEnd] !== CARRIAGE_RETURN) lineEnd++;
      const next = lineEnd + 2 <= bytes.length ? this.readMessage(bytes, start, lineEnd) : undefined;
      if (next === undefined) return start;
      start = next;
    }
  }

  private fail(error: Error): void {
    if (this.closed) return;
    this.close();
    this.onFailure(error);
  }
}

/** The number that the digits at `start` spell, or 0 if there are none. */
export function readNumber(bytes: Buffer, start: number): number {
  let value = 0;
  for (let index = start; ; index++) {
    const digit = (bytes[index] as number) - DIGIT_ZERO;
    if (!(digit >= 0 && digit <= 9)) return value;
    value = value * 10 + digit;
  }
}
