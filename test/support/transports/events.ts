import { EventSource } from "eventsource";
import { onTestFinished, vi } from "vitest";
import { eventually } from "../eventually.js";
import { Inbox } from "../inbox.js";

/** Gives the status, beside the fields of the answer. With bytes for a body, fetch adds no content type of its own. */
export async function postEvents(url: string, query: string, body: string | Uint8Array, headers = {}) {
  const response = await fetch(`${url}/events?${query}`, { method: "POST", headers, body: Buffer.from(body) });
  return { status: response.status, ...(await response.json()) };
}

/** The lines of an NDJSON answer. `query` is sent as it is written. */
export async function getEvents(url: string, query = "", headers = {}) {
  const response = await fetch(`${url}/events?${query}`, { headers });
  const text = await response.text();
  if (!response.ok) throw Object.assign(new Error(text), { status: response.status });
  return text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** The two addresses at which an EventSource reads the topic "t": from the oldest message, or from now. */
export const EVENT_SOURCE_PATHS = [
  { name: "/events", fromOldest: "/events?topic=t&lastMessageId=0", fromNow: "/events?topic=t&since=now" },
  {
    name: "/graphql",
    fromOldest: `/graphql?query=${encodeURIComponent('subscription { messages(topics: ["t"], lastMessageId: "0") { payload } }')}`,
    fromNow: `/graphql?query=${encodeURIComponent('subscription { messages(topics: ["t"]) { payload } }')}`,
  },
];

export function payloadIn(data: string) {
  const event = JSON.parse(data);
  return (event.data?.messages ?? event).payload;
}

/** An inbox of payloads, from an EventSource that is left to itself. It ends if the EventSource gives up. */
export function listenTo(address: string) {
  const payloads = new Inbox();
  const source = new EventSource(address);
  onTestFinished(() => source.close());
  for (const name of ["message", "next"]) source.addEventListener(name, ({ data }) => payloads.push(payloadIn(data)));
  source.onerror = ({ code }) => source.readyState === source.CLOSED && payloads.finish({ status: code });
  return payloads;
}

export const untilListeners = (http, count: number) =>
  eventually(() => http.run('{ listeners(topic: "t") }')).toBe(count);

/** The next reader gets one batch, and its second read throws `error` once the result has been called. */
export function failSecondRead(broker, error: Error) {
  const subscribe = broker.subscribe.bind(broker);
  let fail: () => void;
  const failing = new Promise<void>((resolve) => {
    fail = resolve;
  });
  vi.spyOn(broker, "subscribe").mockImplementationOnce(async (...args) => {
    const subscription = await subscribe(...args);
    const { tail } = subscription;
    vi.spyOn(tail, "read")
      .mockImplementationOnce((size) => Object.getPrototypeOf(tail).read.call(tail, size))
      .mockImplementation(() => failing.then(() => Promise.reject(error)));
    return subscription;
  });
  return fail;
}
