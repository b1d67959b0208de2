import { readNumber, TextSocket } from "./text-socket.js";

const [ARRAY, BULK, INTEGER, ERROR, ZERO] = Buffer.from("*$:-0");
const DASH = ERROR;

interface Request {
  onId: ((id: number) => void) | undefined;
  onReply: ((integer: number) => void) | undefined;
}

/** Speaks RESP2, pipelined. Of a reply it reads only integers, and entry ids of the form `0-N`. */
export class RedisConnection {
  private readonly socket: TextSocket;
  private readonly requests: Request[] = [];
  /** How many more values complete the present reply. */
  private missingValues = 1;
  private integer = 0;

  constructor(url: URL, onFailure: (error: Error) => void) {
    this.socket = new TextSocket(url, (bytes, start, lineEnd) => this.readValue(bytes, start, lineEnd), onFailure);
  }

  /** `command` is encoded already. An error in reply fails the connection. */
  send(command: string, onId?: Request["onId"], onReply?: Request["onReply"]): void {
    this.requests.push({ onId, onReply });
    this.socket.send(command);
  }

  /** Resolves to the last integer in the reply. */
  call(words: (string | number)[], onId?: Request["onId"]): Promise<number> {
    return new Promise((resolve) => this.send(encodeCommand(words), onId, resolve));
  }

  close(): void {
    this.socket.close();
  }

  private readValue(bytes: Buffer, start: number, lineEnd: number): number | undefined {
    const type = bytes[start];
    const number = readNumber(bytes, start + 1);
    let next = lineEnd + 2;
    if (type === BULK && bytes[start + 1] !== DASH) {
      if (next + number + 2 > bytes.length) return undefined;
      if (bytes[next] === ZERO && bytes[next + 1] === DASH) this.requests[0]?.onId?.(readNumber(bytes, next + 2));
      next += number + 2;
    } else if (type === ARRAY) {
      this.missingValues += number;
    } else if (type === INTEGER) {
      this.integer = number;
    } else if (type === ERROR) {
      throw new Error(`Redis sent ${bytes.toString("utf8", start, lineEnd)}`);
    }
    if (--this.missingValues === 0) {
      this.missingValues = 1;
      this.requests.shift()?.onReply?.(this.integer);
    }
    return next;
  }
}

/** For ASCII words. */
export function encodeCommand(words: (string | number)[], wordCount = words.length): string {
  let text = `*${wordCount}\r\n`;
  for (const word of words) text += `$${String(word).length}\r\n${word}\r\n`;
  return text;
}
