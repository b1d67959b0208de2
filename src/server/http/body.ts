import type { IncomingMessage } from "node:http";
import { badInput, quote } from "../../model/errors.js";
import type { Limits } from "../../model/limits.js";
import { TextReader } from "../../model/text-reader.js";
import { requestTooLarge } from "../request-size.js";

/** It may begin with a byte order mark, and may be UTF-16. */
export function bodyToText(body: Buffer, charset?: string): string {
  return new TextReader("The request's body", charset).read(body, true);
}

/** Past the limit the rest is discarded, and not cut off, so that the client gets to read the refusal. */
export function readBody(request: IncomingMessage, limits: Limits): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const encoding = request.headers["content-encoding"] ?? "identity";
    if (encoding !== "identity") reject(badInput(`The body is encoded as ${quote(encoding)}. Send it uncompressed.`));
    const declared = Number(request.headers["content-length"] ?? 0);
    const chunks: Buffer[] = [];
    let length = 0;
    request.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (Math.max(declared, length) <= limits.maxRequestBytes) chunks.push(chunk);
      else if (length === chunk.length || chunks.splice(0).length > 0) reject(requestTooLarge(limits));
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", () => reject(badInput("The request ended before its body did.")));
  });
}
