import { isUtf8 } from "node:buffer";
import { CloseCode, type Message } from "graphql-ws";
import { parseLeavingPayloads } from "../../graphql/execute/payload-texts.js";
import { decodeInPieces } from "../../model/decode.js";
import { type BrokerError, hasCode } from "../../model/errors.js";
import type { Json } from "../../model/json/json.js";
import { parseJson } from "../../model/json/parse.js";
import { parseInPieces } from "../../model/json/parse-pieces.js";
import type { Limits } from "../../model/limits.js";
import type { LongWork } from "../../model/long-work.js";
import { type MemoryReservation, SMALL_REQUEST_BYTES } from "../memory-reservation.js";
import { NORMAL_CLOSURE } from "./close-codes.js";
import type { Subprotocol } from "./subprotocols.js";

/** A message in graphql-transport-ws's terms, or what is to be done about bytes that are none. */
export type Parsed = Message | { type: "close"; code: number; reason: string } | Oversized;

export interface Oversized {
  type: "oversized";
  /** Of the operation that it would have started, if that can be found without parsing it. */
  id: string | undefined;
  error: BrokerError;
}

/** Never throws, and pauses only for a large message. Its values are counted towards `reservation`. */
export function* parseMessage(
  data: Buffer,
  isUtf8Checked: boolean,
  subprotocol: Subprotocol,
  limits: Limits,
  reservation: MemoryReservation | undefined,
): LongWork<Parsed> {
  // Decoding would put U+FFFD in a payload without a word.
  if (!isUtf8Checked && !isUtf8(data)) return INVALID;
  const isLarge = reservation !== undefined && data.length > SMALL_REQUEST_BYTES;
  try {
    const publish = parseLeavingPayloads(data, limits);
    if (isLarge) yield;
    let json: Json;
    if (publish !== undefined) {
      reservation?.reserveValues(publish.values);
      json = publish.message;
    } else if (isLarge) {
      const text = yield* decodeInPieces(data, { subject: "The message", keepsBom: true });
      json = yield* parseInPieces(text, reservation.reserveFor);
    } else {
      const text = data.toString();
      reservation?.reserveFor(text);
      json = parseJson(text);
    }
    const message = subprotocol.translate(json);
    return message === "goodbye" ? GOODBYE : message;
  } catch (error) {
    return hasCode(error, "LIMIT_EXCEEDED") ? oversized(data, error) : INVALID;
  }
}

const INVALID: Parsed = { type: "close", code: CloseCode.BadRequest, reason: "Invalid message received" };
const GOODBYE: Parsed = { type: "close", code: NORMAL_CLOSURE, reason: "Goodbye" };

export function oversized(data: Buffer, error: BrokerError): Oversized {
  return { type: "oversized", id: findOperationId(data), error };
}

const END_BYTES = 512;
const ID = String.raw`"id"\s*:\s*("(?:[^"\\]|\\.)+")`;
const TYPE = String.raw`"type"\s*:\s*"subscribe"`;
const ID_FIRST = new RegExp(String.raw`^\s*\{\s*(?:${TYPE}\s*,\s*)?${ID}`);
const ID_LAST = new RegExp(String.raw`,\s*${ID}\s*(?:,\s*${TYPE}\s*)?\}\s*$`);

/** A `subscribe` message's id stands before its payload or after it. */
function findOperationId(message: Buffer): string | undefined {
  const match =
    ID_FIRST.exec(message.subarray(0, END_BYTES).toString()) ?? ID_LAST.exec(message.subarray(-END_BYTES).toString());
  try {
    return JSON.parse(match?.[1] ?? "");
  } catch {
    return undefined;
  }
}
