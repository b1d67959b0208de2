import type { IncomingMessage } from "node:http";
import { badInput } from "../../model/errors.js";
import type { Limits } from "../../model/limits.js";
import { requestTooLarge } from "../request-size.js";

/** A request's body as text. It may begin with a byte order mark, and with one it may be UTF-16. */
export async function readBodyText(request: IncomingMessage, limits: Limits): Promise<string> {
  const bytes = await readBody(request, limits);
  const mark = bytes.length < 2 ? 0 : bytes.readUInt16BE(0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw badInput(`The request's body is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`);
  }
}

/** Past the limit the rest is discarded, and not cut off, so that the client gets to read the refusal. */
function readBody(request: IncomingMessage, limits: Limits): Promise<Buffer> {
  return new Promise((resolve, reject) => {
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
