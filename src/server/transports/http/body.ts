import type { IncomingMessage } from "node:http";
import { charsetOf } from "../../../model/content-type.js";
import { decodeInPieces } from "../../../model/decode.js";
import { badInput, hasCode } from "../../../model/errors.js";
import type { Limits } from "../../../model/limits.js";
import type { LongWork } from "../../../model/long-work.js";
import { memoryOf, type SocketMemory } from "../../memory/socket-memory.js";
import { requestTooLarge, waitToParse } from "../../memory-reservation.js";
import { decompress } from "./decompress.js";
import type { Exchange } from "./exchange.js";

export const BODY = "The request's body";

export function bodyToText(body: Buffer, contentType: string, kind: "json" | "text"): LongWork<string> {
  return decodeInPieces(body, { subject: BODY, charset: charsetOf(contentType), isJson: kind === "json" });
}

/** Resolves when the whole body has come, and may be parsed. Make its `MemoryReservation` straight away. */
export async function readBody(exchange: Exchange, limits: Limits): Promise<Buffer> {
  const { request } = exchange;
  const memory = memoryOf(request.socket);
  const finish = memory && countBody(request, memory);
  let bytes: Buffer;
  try {
    bytes = await receive(request, limits);
    await waitToParse(bytes.length);
  } finally {
    finish?.();
  }
  const encoding = request.headers["content-encoding"]?.toLowerCase() || "identity";
  const [body] =
    encoding === "identity" ? [bytes] : await decompress([{ bytes, encoding, subject: BODY }], bytes.length, limits);
  checkStillAuthenticated(exchange);
  return body as Buffer;
}

/** The token was checked with the headers, which can come minutes before the body may be parsed. */
export function checkStillAuthenticated({ signal }: Exchange): void {
  if (hasCode(signal.reason, "UNAUTHENTICATED")) throw signal.reason;
}

/** Counts the body as it comes, and holds it back while there is no room. Call the result once it need not be kept. */
function countBody(request: IncomingMessage, memory: SocketMemory): () => void {
  let bytes = 0;
  const count = ({ length }: Buffer): void => {
    bytes += length;
    memory.addReceived(length);
    const room = memory.waitForRoom();
    if (room === undefined) return;
    request.pause();
    room.then(() => request.resume());
  };
  request.on("data", count);
  return () => {
    request.off("data", count).resume();
    memory.finishRequest(bytes);
  };
}

/** A sender can make each byte a chunk, and each chunk is an object on the heap. */
const CHUNKS_PER_JOIN = 256;

/** Past the limit the rest is discarded, and not cut off, so that the client gets to read the refusal. */
function receive(request: IncomingMessage, limits: Limits): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const declared = Number(request.headers["content-length"] ?? 0);
    const chunks: Buffer[] = [];
    let joined = 0;
    let length = 0;
    request.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (Math.max(declared, length) <= limits.maxRequestBytes) chunks.push(chunk);
      else if (length === chunk.length || chunks.splice(0).length > 0) reject(requestTooLarge(limits));
      if (chunks.length - joined >= CHUNKS_PER_JOIN) joined = chunks.push(Buffer.concat(chunks.splice(joined)));
    });
    request.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    request.on("error", () => reject(badInput("The request ended before its body did.")));
  });
}
