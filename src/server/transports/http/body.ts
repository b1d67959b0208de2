import type { IncomingMessage } from "node:http";
import { charsetOf } from "../../../model/content-type.js";
import { decodeText } from "../../../model/decode.js";
import { badInput, hasCode, quote } from "../../../model/errors.js";
import type { Limits } from "../../../model/limits.js";
import { requestTooLarge, waitToParse } from "../../memory-reservation.js";
import type { Exchange } from "./exchange.js";

export function bodyToText(body: Buffer, contentType: string, kind: "json" | "text"): string {
  return decodeText(body, { subject: "The request's body", charset: charsetOf(contentType), isJson: kind === "json" });
}

/** Resolves when the whole body has come, and may be parsed. Make its `MemoryReservation` straight away. */
export async function readBody({ request, signal }: Exchange, limits: Limits): Promise<Buffer> {
  const body = await receive(request, limits);
  await waitToParse(body.length);
  // The token was checked with the headers, which can come minutes before the end of the body.
  if (hasCode(signal.reason, "UNAUTHENTICATED")) throw signal.reason;
  return body;
}

/** A sender can make each byte a chunk, and each chunk is an object on the heap. */
const CHUNKS_PER_JOIN = 256;

/** Past the limit the rest is discarded, and not cut off, so that the client gets to read the refusal. */
function receive(request: IncomingMessage, limits: Limits): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const encoding = request.headers["content-encoding"] ?? "identity";
    if (encoding !== "identity") reject(badInput(`The body is encoded as ${quote(encoding)}. Send it uncompressed.`));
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
