import { charsetOf, mediaTypeOf, payloadKindOf } from "../../../model/content-type.js";
import { BrokerError, badInput } from "../../../model/errors.js";
import { stringifyWithin } from "../../../model/json/json.js";
import { JsonSequence, type NumberedValue } from "../../../model/json/sequence.js";
import { TextReader } from "../../../model/text-reader.js";

export interface Payload {
  /** As JSON text. */
  text: string;
  contentType: string | undefined;
  /** Where it begins. Null if it is the whole input. */
  line: number | null;
  closesTopic?: true;
}

/** These only bound our memory and stack. The broker has limits of its own, which it may have been told to raise. */
const MAX_PAYLOAD_LENGTH = 64 * 1024 * 1024;
const MAX_DEPTH = 1000;
const NDJSON = /^application\/(x-)?(ndjson|jsonl|json-?lines)$/;
const LINE_FEED = 0x0a;

/** The payloads that each chunk completes. A fault is thrown only after all that came before it has been given. */
export function readPayloads(chunks: AsyncIterable<Buffer>, contentType?: string): AsyncIterable<Payload[]> {
  if (contentType === undefined || NDJSON.test(mediaTypeOf(contentType))) return readJson(chunks, undefined);
  return payloadKindOf(contentType) === "json" ? readJson(chunks, contentType) : readWhole(chunks, contentType);
}

async function* readJson(chunks: AsyncIterable<Buffer>, contentType: string | undefined): AsyncGenerator<Payload[]> {
  const reader = new TextReader("it", contentType && charsetOf(contentType));
  const sequence = new JsonSequence(MAX_PAYLOAD_LENGTH);
  let line = 1;

  function decode(bytes: Uint8Array, isLast: boolean): string {
    try {
      const text = reader.read(bytes, isLast);
      if (text.endsWith("\n")) line++;
      return text;
    } catch (error) {
      throw badInput(`At line ${line}: ${(error as BrokerError).message}`);
    }
  }

  function* take(pieces: Iterable<Uint8Array>, isLast: boolean): Generator<Payload[]> {
    const payloads: Payload[] = [];
    try {
      for (const piece of pieces) {
        for (const value of sequence.read(decode(piece, isLast), isLast)) payloads.push(toPayload(value, contentType));
      }
    } catch (error) {
      // A line that begins well and ends badly is malformed as a whole.
      const badLine = error instanceof BrokerError ? error.details.line : undefined;
      yield payloads.filter((payload) => payload.line !== badLine);
      throw error;
    }
    yield payloads;
  }

  for await (const chunk of chunks) yield* take(linesOf(chunk), false);
  yield* take([new Uint8Array()], true);
}

/** Decoded a line at a time, a byte that is not text is blamed on its own line and spoils none before it. */
function* linesOf(chunk: Buffer): Generator<Buffer> {
  for (let from = 0; from < chunk.length; ) {
    let to = chunk.indexOf(LINE_FEED, from) + 1 || chunk.length;
    // In little-endian UTF-16 a zero completes the line feed.
    if (chunk[to] === 0) to++;
    yield chunk.subarray(from, to);
    from = to;
  }
}

function toPayload({ value, line }: NumberedValue, contentType: string | undefined): Payload {
  const text = stringifyWithin(value, MAX_DEPTH);
  if (text !== undefined) return { text, contentType, line };
  throw new BrokerError(
    "LIMIT_EXCEEDED",
    `At line ${line}: The payload nests too deep. Flatten it, or send it as text.`,
  );
}

async function* readWhole(chunks: AsyncIterable<Buffer>, contentType: string): AsyncGenerator<Payload[]> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of chunks) {
    parts.push(chunk);
    length += chunk.length;
    if (length > MAX_PAYLOAD_LENGTH) {
      throw new BrokerError("LIMIT_EXCEEDED", "The input is too big for one message. Publish a link to it.");
    }
  }
  const bytes = Buffer.concat(parts);
  const isText = payloadKindOf(contentType) === "text";
  const value = isText
    ? new TextReader("The input", charsetOf(contentType)).read(bytes, true)
    : bytes.toString("base64");
  yield [{ text: JSON.stringify(value), contentType, line: null }];
}
