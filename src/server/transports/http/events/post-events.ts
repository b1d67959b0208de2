import type { IncomingMessage } from "node:http";
import type { PublishInput } from "../../../../broker/publish/drafts.js";
import { mediaTypeOf, payloadKindOf } from "../../../../model/content-type.js";
import { BrokerError, badInput, withLocation } from "../../../../model/errors.js";
import { JsonSequence, type NumberedValue } from "../../../../model/json/sequence.js";
import { type Limits, limitExceeded } from "../../../../model/limits.js";
import { nthIdempotencyKey } from "../../../../model/message.js";
import { parseDuration } from "../../../../model/time/duration.js";
import { MemoryReservation } from "../../../memory-reservation.js";
import type { Services } from "../../../services.js";
import { bodyToText, readBody } from "../body.js";
import { contextFor, type Exchange } from "../exchange.js";
import { sendJson } from "../responses.js";
import {
  BATCH,
  fromBinaryMode,
  fromBytes,
  fromStructuredMode,
  isBinaryMode,
  type PartialInput,
  STRUCTURED,
} from "./cloud-events.js";
import { Query } from "./query.js";

const PARAMETERS = ["topic", "key", "ttl", "owner", "public", "idempotencyKey", "expectedLastId", "close"];
/** The first two are what a request gets when its sender names none, as with `curl -d`. */
const JSON_SEQUENCES = /^(|application\/x-www-form-urlencoded|application\/(json|(x-)?(ndjson|jsonl|json-?lines)))$/;

/** One message of a request, with where to find it there. */
interface Item {
  content: PartialInput;
  location?: string;
}

/** Stores all of a request's messages, or none. */
export async function postEvents(services: Services, exchange: Exchange): Promise<void> {
  const { request, response } = exchange;
  const { broker } = services;
  const body = await readBody(exchange, broker.settings);
  const reservation = new MemoryReservation(body.length, broker.settings);
  try {
    const query = new Query(request, PARAMETERS);
    const items = toItems(request, body, reservation, broker.settings);
    const inputs = toInputs(items, query, request);
    const context = contextFor(services, exchange, "http");
    const results = await broker.publishBatch(context, inputs).catch((error: unknown) => {
      throw error instanceof BrokerError ? withLocation(error, items[Number(error.details.index)]?.location) : error;
    });
    sendJson(response, 200, { results: results.map(({ id, duplicate }) => ({ id: String(id), duplicate })) });
  } finally {
    reservation.release();
  }
}

function toItems({ headers }: IncomingMessage, body: Buffer, reservation: MemoryReservation, limits: Limits): Item[] {
  const contentType = headers["content-type"] ?? "";
  const mediaType = mediaTypeOf(contentType);
  const values = (): NumberedValue[] =>
    readValues(reservation.reserveFor(bodyToText(body, contentType, "json")), limits);
  if (mediaType === STRUCTURED || mediaType === BATCH) {
    const events = values().flatMap(({ value }) => (mediaType === BATCH && Array.isArray(value) ? value : [value]));
    checkCount(events.length, limits);
    return events.map((event, index) => {
      const location = events.length > 1 ? `event ${index + 1}` : undefined;
      try {
        return { content: fromStructuredMode(event, reservation), location };
      } catch (error) {
        throw withLocation(error as BrokerError, location);
      }
    });
  }
  if (isBinaryMode(headers)) return [{ content: fromBinaryMode(headers, body, reservation) }];
  if (JSON_SEQUENCES.test(mediaType))
    return values().map(({ value, line }) => ({ content: { payload: value }, location: `line ${line}` }));
  if (payloadKindOf(contentType) !== "json") return [{ content: fromBytes(body, contentType, reservation) }];
  return values().map(({ value, line }) => ({ content: { payload: value, contentType }, location: `line ${line}` }));
}

function readValues(text: string, limits: Limits): NumberedValue[] {
  const values: NumberedValue[] = [];
  for (const value of new JsonSequence(limits.maxRequestBytes).read(text, true)) {
    checkCount(values.push(value), limits);
  }
  if (values.length === 0)
    throw badInput("The request's body is empty. Send JSON, or text with Content-Type: text/plain.");
  return values;
}

function checkCount(messages: number, limits: Limits): void {
  if (messages <= limits.maxBatchMessages) return;
  const advice = "Split it, or use tailwater publish.";
  throw limitExceeded(limits, "maxBatchMessages", "The request has too many messages", advice);
}

function toInputs(items: readonly Item[], query: Query, request: IncomingMessage): PublishInput[] {
  const ttl = query.one("ttl");
  const shared = {
    ttl: ttl === undefined ? null : parseDuration(ttl),
    owner: query.one("owner"),
    public: query.flag("public"),
  };
  const idempotencyKey = query.one("idempotencyKey") ?? request.headers["idempotency-key"]?.toString();
  return items.map(({ content }, index) => {
    const topic = query.one("topic") ?? content.topic;
    if (topic === undefined) throw badInput("The request names no topic. Post to /events?topic=NAME.");
    return {
      ...content,
      ...shared,
      topic,
      key: query.one("key") ?? content.key,
      idempotencyKey: nthIdempotencyKey(idempotencyKey, index),
      expectedLastId: index === 0 ? query.one("expectedLastId") : undefined,
      close: index === items.length - 1 && query.flag("close"),
    };
  });
}
