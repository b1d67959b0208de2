import { payloadKindOf } from "../content-type.js";
import { BrokerError, quote } from "../errors.js";
import type { Json, JsonObject } from "../json/json.js";
import { limitExceeded } from "../limits.js";
import { DEFAULT_CONTENT_TYPE, type MessageContent } from "../message.js";
import { isLongerThan, utf8Length } from "../text.js";
import { describeMisfit, type Misfit, parseAndCheck, printPath } from "./checker.js";
import type { EventType, TypeSet } from "./definitions.js";
import { keyOf, readField, segmentOf } from "./event-topic.js";

/** How many of its newest stored messages a type is checked against when it is put. */
export const CHECKED_ON_PUT = 100;

/** If the message fits its topic's type, gives the key that it is to be stored under. */
export function checkMessage(event: EventType, message: MessageContent): Misfit | string | null {
  const { topic, key, payloadText, contentType } = message;
  if (payloadText === "null") {
    if (key !== null || message.closesTopic) return key;
    return { path: [], problem: "is null, which only removes a key or closes a topic" };
  }
  if (contentType !== DEFAULT_CONTENT_TYPE && payloadKindOf(contentType) !== "json") {
    return { path: [], problem: `must be JSON, and has the contentType ${quote(contentType)}` };
  }
  const parsed = parseAndCheck(event, payloadText);
  const payload = parsed.payload as JsonObject;
  const misfit = parsed.misfit ?? checkTopic(event, topic, payload);
  if (misfit !== undefined) return misfit;
  if (event.key === undefined) return key;

  const fieldKey = keyOf(event, payload);
  if (key === null || key === fieldKey) return fieldKey;
  const has = fieldKey === null ? "is null" : `is ${quote(fieldKey)}`;
  return { path: [event.key.jsonName], problem: `${has}, but the message's key is ${quote(key)}` };
}

export function isMisfit(outcome: ReturnType<typeof checkMessage>): outcome is Misfit {
  return typeof outcome === "object" && outcome !== null;
}

/** Throws if the message's topic has a type, and it does not fit that. */
export function refuseMisfit(types: TypeSet, message: MessageContent, maxKeyBytes: number): void {
  const event = types.typeOf(message.topic);
  if (event === undefined) return;
  const outcome = checkMessage(event, message);
  if (isMisfit(outcome)) throw misfitError(event, message.topic, outcome);
  if (outcome !== null && isLongerThan(outcome, maxKeyBytes)) throw longKeyError(event, outcome, maxKeyBytes);
}

/** For a key that is taken from a field. */
export function longKeyError(event: EventType, key: string, maxKeyBytes: number, index?: number): BrokerError {
  const finding = `The key, which is ${event.type.name}.${event.key?.name}, is ${utf8Length(key)} bytes`;
  const details = index === undefined ? {} : { index };
  return limitExceeded({ maxKeyBytes }, "maxKeyBytes", finding, "Shorten that field.", details);
}

/** `index` says which message of a batch it is. */
export function misfitError({ type }: EventType, topic: string, misfit: Misfit, index?: number): BrokerError {
  const message = `The message on ${quote(topic)} does not fit the type ${type.name}: ${describeMisfit(misfit)}.`;
  const details = { type: type.name, path: printPath(misfit.path), ...(index !== undefined && { index }) };
  return new BrokerError("BAD_USER_INPUT", message, { details });
}

function checkTopic({ placeholders }: EventType, topic: string, payload: JsonObject): Misfit | undefined {
  let start = 0;
  let passed = 0;
  for (const { field, index } of placeholders) {
    for (; passed < index; passed++) start = topic.indexOf(".", start) + 1;
    const end = topic.indexOf(".", start);
    const wanted = segmentOf(field, readField(payload, field) as Json);
    const given = end === -1 ? topic.slice(start) : topic.slice(start, end);
    if (given !== wanted) {
      return { path: [field.jsonName], problem: `gives the topic's segment ${quote(wanted)}, not ${quote(given)}` };
    }
  }
  return undefined;
}
