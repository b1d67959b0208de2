import type { RenderCache } from "../../../../graphql/execute/render-cache.js";
import { RawJson, stringifyJson } from "../../../../model/json/json.js";
import type { Message } from "../../../../model/message.js";
import { formatGap, type Gap } from "../../../../model/position.js";
import { formatDateTime } from "../../../../model/time/date-time.js";
import { SSE, sseEvent } from "../sse.js";
import type { StreamFormat } from "../stream.js";
import { BATCH, toCloudEvent } from "./cloud-events.js";

/** One message or one gap, as JSON. */
export interface Entry {
  kind: "message" | "gap";
  json: string;
}

/** Whether entries are written as in the GraphQL schema, or as CloudEvents. */
export type Shape = "messages" | "cloudevents";

/** Pass the `cache` if other readers are likely to get the same message. */
export function messageEntry(message: Message, shape: Shape, cache: RenderCache | undefined): Entry {
  const render = shape === "messages" ? toMessageJson : toCloudEvent;
  return { kind: "message", json: cache?.get(shape, message, render) ?? render(message) };
}

export function gapEntry(found: Gap, shape: Shape): Entry {
  const gap = formatGap(found);
  const id = `gap-${gap.afterId}-${gap.throughId}`;
  const asEvent = { specversion: "1.0", id, source: "/tailwater", type: "tailwater.gap", data: gap };
  return { kind: "gap", json: JSON.stringify(shape === "messages" ? { gap } : asEvent) };
}

function toMessageJson(message: Message): string {
  const time = (ms: number | null): string | null => (ms === null ? null : formatDateTime(ms));
  return stringifyJson({
    id: String(message.id),
    topic: message.topic,
    key: message.key,
    payload: new RawJson(message.payloadText),
    contentType: message.contentType,
    headers: new RawJson(message.headersText),
    owner: message.owner,
    createdAt: time(message.createdAt),
    expiresAt: time(message.expiresAt),
    closesTopic: message.closesTopic,
    ackedAt: time(message.ackedAt),
    ackedBy: message.ackedBy,
  });
}

export const NDJSON: StreamFormat<Entry> = {
  contentType: "application/x-ndjson",
  opening: "",
  event: ({ json }) => `${json}\n`,
  completion: () => "",
  failure: () => undefined,
  refusesWithStatus: true,
  isEventStream: false,
};

/** Messages have no name, so that a bare `onmessage` gets them. */
export const EVENTS: StreamFormat<Entry> = {
  ...SSE,
  event: ({ kind, json }, position) => sseEvent(kind === "gap" ? kind : undefined, position(), json),
  completion: () => "",
  failure: (errors) => sseEvent("failure", undefined, JSON.stringify({ errors })),
  refusesWithStatus: true,
};

/** For one response, since it counts what it has written. */
export function cloudEventsBatch(): StreamFormat<Entry> {
  let count = 0;
  return {
    ...NDJSON,
    contentType: `${BATCH}; charset=utf-8`,
    opening: "[",
    event: ({ json }) => (count++ === 0 ? json : `,\n${json}`),
    completion: () => "]\n",
  };
}
