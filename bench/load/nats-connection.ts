import { randomBytes } from "node:crypto";
import { readNumber, TextSocket } from "./text-socket.js";

const [PLAIN_MESSAGE, MESSAGE_WITH_HEADERS, SPACE, DOT] = Buffer.from("MH .");
const REPLIES = 1;
const DELIVERIES = 2;
/** In `$JS.ACK.stream.consumer.attempts.sequence.…` */
const DOTS_BEFORE_SEQUENCE = 5;

/** The subject at which to ack the message is `bytes[ackStart..ackEnd)`, and is valid only during the call. */
export type OnDelivery = (sequence: number, bytes: Buffer, ackStart: number, ackEnd: number) => void;

/** Speaks the NATS client protocol. It carries any number of requests, and the deliveries of one consumer. */
export class NatsConnection {
  private readonly name = randomBytes(4).toString("hex");
  /** Where a consumer should send its messages. */
  readonly inbox = `d.${this.name}`;
  onDelivery: OnDelivery = () => {
    throw new Error("NATS delivered a message that nobody asked for.");
  };
  private readonly socket: TextSocket;
  private readonly requests = new Map<number, (reply: string) => void>();
  private lastRequest = 0;

  constructor(url: URL, onFailure: (error: Error) => void) {
    this.socket = new TextSocket(url, (bytes, start, lineEnd) => this.read(bytes, start, lineEnd), onFailure);
    this.socket.send('CONNECT {"verbose":false,"headers":true,"no_responders":true,"protocol":1}\r\n');
    this.socket.send(`SUB r.${this.name}.* ${REPLIES}\r\nSUB ${this.inbox} ${DELIVERIES}\r\n`);
  }

  publish(subject: string, body = "", bodyBytes = body.length, replyTo = ""): void {
    this.socket.send(`PUB ${subject} ${replyTo} ${bodyBytes}\r\n${body}\r\n`);
  }

  /** An error in reply fails the connection. */
  request(subject: string, body = "", bodyBytes = body.length): Promise<string> {
    return new Promise((resolve) => {
      this.requests.set(++this.lastRequest, resolve);
      this.publish(subject, body, bodyBytes, `r.${this.name}.${this.lastRequest}`);
    });
  }

  close(): void {
    this.socket.close();
  }

  private read(bytes: Buffer, start: number, lineEnd: number): number | undefined {
    const type = bytes[start];
    const bodyStart = lineEnd + 2;
    if (type !== PLAIN_MESSAGE && type !== MESSAGE_WITH_HEADERS) {
      const line = bytes.toString("utf8", start, lineEnd);
      if (line === "PING") this.socket.send("PONG\r\n");
      else if (!line.startsWith("INFO")) throw new Error(`NATS sent ${line}`);
      return bodyStart;
    }
    let sizeStart = lineEnd;
    while (bytes[sizeStart - 1] !== SPACE) sizeStart--;
    const bodyEnd = bodyStart + readNumber(bytes, sizeStart);
    if (bodyEnd + 2 > bytes.length) return undefined;
    if (type === MESSAGE_WITH_HEADERS) {
      this.onStatus(bytes.toString("utf8", start, lineEnd), bytes.toString("utf8", bodyStart, bodyEnd));
      return bodyEnd + 2;
    }

    // MSG subject subscription [reply-to] size
    const subjectStart = start + "MSG ".length;
    const subscriptionStart = after(bytes, subjectStart, SPACE);
    if (readNumber(bytes, subscriptionStart) === DELIVERIES) {
      const ackStart = subscriptionStart + 2;
      this.onDelivery(
        readNumber(bytes, after(bytes, ackStart, DOT, DOTS_BEFORE_SEQUENCE)),
        bytes,
        ackStart,
        sizeStart - 1,
      );
    } else {
      const request = readNumber(bytes, after(bytes, subjectStart, DOT, 2));
      const reply = bytes.toString("utf8", bodyStart, bodyEnd);
      if (reply.includes('"error"')) throw new Error(`NATS answered ${reply}`);
      this.requests.get(request)?.(reply);
      this.requests.delete(request);
    }
    return bodyEnd + 2;
  }

  /** Only flow control and heartbeats are expected. The server waits for an answer to the first. */
  private onStatus(line: string, headers: string): void {
    if (!headers.startsWith("NATS/1.0 100")) throw new Error(`NATS sent ${headers}`);
    const replyTo = /\$JS\.FC\.\S+/.exec(`${line} ${headers}`);
    if (replyTo) this.publish(replyTo[0]);
  }
}

function after(bytes: Buffer, start: number, separator: number | undefined, times = 1): number {
  let index = start;
  for (let seen = 0; seen < times && index < bytes.length; index++) if (bytes[index] === separator) seen++;
  return index;
}
