import type { Message, Page, Topics } from "./types.js";

/** Selects `payloadText` and not `payload`, which the client parses from it. */
export const MESSAGE =
  "id topic key payloadText contentType headers owner createdAt expiresAt closesTopic ackedAt ackedBy";
export const GAP = "afterId throughId reason";
export const PAGE = `messages { ${MESSAGE} } lastMessageId hasMore head removed { topic key } gap { ${GAP} }`;
export const PULLED = `deliveries { receipt attempt gap { ${GAP} } message { ${MESSAGE} } } gap { ${GAP} }`;
export const POLICY = `pattern maxAge keepUnacked deleteWhenAcked compact maxMessages maxBytes whenFull
  deleteAfterClose dedupeWindow`;
export const TOPIC = `name messageCount bytes firstMessageId lastMessageId closedAt policy { ${POLICY} }`;
export const CONSUMER = `name topics filter promiscuous unackedOnly ordering ackTimeout maxAttempts backoff maxInFlight
  deleteWhenIdle user createdAt lastPolledAt lastMessageId backlog inFlight waiting deadLetterCount lastDroppedId
  lastGap { ${GAP} }`;

/** The arguments that `history` and `pages` share. */
export const READ_ARGUMENTS = {
  topics: "[String!]!",
  filter: "Filter",
  lastMessageId: "ID",
  since: "DateTime",
  until: "DateTime",
  latestPerKey: "Boolean",
  promiscuous: "Boolean",
  unackedOnly: "Boolean",
  limit: "Int",
};

export const FIND_MESSAGE = documentFor("query", "message", { id: "ID!" }, MESSAGE);
export const HAS_POSITION = documentFor("query", "hasPosition", { lastMessageId: "ID!" });

/** A document that calls one root field, with a variable for each argument. */
export function documentFor(
  type: "query" | "mutation" | "subscription",
  field: string,
  argumentTypes: Record<string, string>,
  selection?: string,
): string {
  const entries = Object.entries(argumentTypes);
  const list = (items: string[]): string => (items.length > 0 ? `(${items.join(", ")})` : "");
  const declared = list(entries.map(([name, typeName]) => `$${name}: ${typeName}`));
  const passed = list(entries.map(([name]) => `${name}: $${name}`));
  return `${type}${declared} { ${field}${passed}${selection === undefined ? "" : ` { ${selection} }`} }`;
}

export function toList(topics: Topics): readonly string[] {
  return typeof topics === "string" ? [topics] : topics;
}

export function withPayload<Payload>(message: Message): Message<Payload> {
  message.payload = JSON.parse(message.payloadText);
  return message as Message<Payload>;
}

export function withPayloads<Payload>(page: Page): Page<Payload> {
  return { ...page, messages: page.messages.map(withPayload<Payload>) };
}
