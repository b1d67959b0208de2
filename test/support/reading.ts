import { expect } from "vitest";

const TYPES = {
  topics: "[String!]!",
  filter: "Filter",
  lastMessageId: "ID",
  since: "DateTime",
  until: "DateTime",
  before: "ID",
  newestFirst: "Boolean",
  latestPerKey: "Boolean",
  limit: "Int",
  wait: "Duration",
  onGap: "OnGap",
};

const PAGE = "messages { id topic payload } lastMessageId hasMore head gap { afterId throughId reason }";

/** A document and its variables, with one variable for each argument given. It reads every topic unless told. */
function operation(type: string, field: string, given, selection: string) {
  const args = { topics: [">"], ...given };
  const names = Object.keys(args);
  const declared = names.map((name) => `$${name}: ${TYPES[name]}`);
  const passed = names.map((name) => `${name}: $${name}`);
  return [`${type} (${declared}) { ${field}(${passed}) { ${selection} } }`, args];
}

export const history = (client, args = {}, selection = PAGE) =>
  client.run(...operation("query", "history", args, selection));

export const messages = (client, args = {}, selection = "id topic payload") =>
  client.subscribe(...operation("subscription", "messages", args, selection));

export const pages = (client, args = {}, selection = PAGE) =>
  client.subscribe(...operation("subscription", "pages", args, selection));

/** Every page of a history, in the direction that the arguments ask for. */
export async function allPages(client, args = {}, selection = PAGE) {
  const cursor = args.newestFirst ? "before" : "lastMessageId";
  const found = [await history(client, args, selection)];
  while (found.at(-1).hasMore) {
    found.push(await history(client, { ...args, [cursor]: found.at(-1).lastMessageId }, selection));
  }
  return found;
}

/** Resolves once the subscriptions already sent on this socket have started, as a later one has. */
export async function subscribed(client) {
  const probe = pages(client, { topics: ["probe"] });
  await probe.next();
  probe.stop();
}

export const messagesOf = (pageOrPages) => [pageOrPages].flat().flatMap((page) => page.messages);
export const idsOf = (list) => list.map((message) => message.id);
export const payloadsOf = (list) => list.map((message) => message.payload);

/** Publish inputs with the payloads 0, 1, 2 and so on. */
export const numbered = (count: number, topicOf = (_: number) => "t") =>
  Array.from({ length: count }, (_, index) => ({ topic: topicOf(index), payload: index }));

/** Matches the error with which `run` rejects. */
export const failure = (code: string, cause: RegExp) => ({ code, message: expect.stringMatching(cause) });
