import { randomBytes } from "node:crypto";
import { connect, type Socket } from "node:net";
import { encodeFrame, FrameReader, Opcode } from "./frames.js";

/** One buffer serves every socket, since each chunk is dealt with before the next read. */
const readBuffer = Buffer.allocUnsafe(256 * 1024);

export interface WebSocketHandlers {
  onOpen(): void;
  /** The text is `bytes[start..end)`, and is valid only during the call. Throwing fails the socket. */
  onText(bytes: Buffer, start: number, end: number): void;
  /** Called at most once, for any ending but `close()`. */
  onFailure(error: Error): void;
}

/** A WebSocket client that does as little as it can, so that the server is what gets measured. */
export class LightWebSocket {
  private readonly socket: Socket;
  private readonly frames = new FrameReader((opcode, bytes, start, end) => this.onFrame(opcode, bytes, start, end));
  /** The HTTP response so far, until the upgrade is done. */
  private response: Buffer | undefined = Buffer.alloc(0);
  private outgoing: Buffer[] = [];
  private closed = false;

  constructor(
    url: URL,
    subprotocol: string,
    private readonly handlers: WebSocketHandlers,
  ) {
    this.socket = connect({
      host: url.hostname,
      port: Number(url.port),
      noDelay: true,
      onread: { buffer: readBuffer, callback: (length) => this.onChunk(readBuffer.subarray(0, length)) },
    });
    this.socket.on("error", (error) => this.fail(error));
    this.socket.on("close", () => this.fail(new Error("The server dropped the connection.")));
    const request = [
      `GET ${url.pathname} HTTP/1.1`,
      `Host: ${url.host}`,
      "Connection: Upgrade",
      "Upgrade: websocket",
      "Sec-WebSocket-Version: 13",
      `Sec-WebSocket-Key: ${randomBytes(16).toString("base64")}`,
      `Sec-WebSocket-Protocol: ${subprotocol}`,
    ];
    this.socket.write(`${request.join("\r\n")}\r\n\r\n`);
  }

  /** All that is sent in reaction to one chunk leaves in one write. */
  send(text: string): void {
    this.enqueue(encodeFrame(Opcode.text, text));
  }

  close(): void {
    this.closed = true;
    this.socket.destroy();
  }

  /** Ends with a reset, as a dropped link does. It also frees the port at once. */
  cut(): void {
    this.closed = true;
    this.socket.resetAndDestroy();
  }

  private enqueue(frame: Buffer): void {
    if (this.outgoing.push(frame) === 1) process.nextTick(() => this.flush());
  }

  private flush(): void {
    if (!this.closed) this.socket.write(Buffer.concat(this.outgoing));
    this.outgoing = [];
  }

  private onChunk(chunk: Buffer): boolean {
    try {
      if (this.response) this.readUpgrade(Buffer.concat([this.response, chunk]));
      else this.frames.read(chunk);
    } catch (error) {
      this.fail(error as Error);
    }
    return true;
  }

  private readUpgrade(response: Buffer): void {
    const headersEnd = response.indexOf("\r\n\r\n");
    if (headersEnd === -1) {
      this.response = response;
      return;
    }
    const status = response.toString("latin1", 0, response.indexOf("\r\n"));
    if (!status.startsWith("HTTP/1.1 101")) throw new Error(`The server refused the WebSocket: ${status}`);
    this.response = undefined;
    this.handlers.onOpen();
    this.frames.read(response.subarray(headersEnd + 4));
  }

  private onFrame(opcode: number, bytes: Buffer, start: number, end: number): void {
    if (opcode === Opcode.text) {
      this.handlers.onText(bytes, start, end);
    } else if (opcode === Opcode.ping) {
      this.enqueue(encodeFrame(Opcode.pong, bytes.subarray(start, end)));
    } else if (opcode === Opcode.close) {
      const code = end - start >= 2 ? bytes.readUInt16BE(start) : "no code";
      throw new Error(`The server closed the WebSocket (${code}) ${bytes.toString("utf8", start + 2, end)}`);
    } else if (opcode !== Opcode.pong) {
      throw new Error(`The server sent a frame with opcode ${opcode}.`);
    }
  }

  private fail(error: Error): void {
    if (this.closed) return;
    this.close();
    this.handlers.onFailure(error);
  }
}
