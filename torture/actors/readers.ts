// Each starts from now, with no position of its own to fall back on, so that one which fails to resume loses messages.
import { ApolloClient, type ApolloLink, gql, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { EventSource } from "eventsource";
import { createLink } from "tailwater/apollo";
import type { Gap } from "tailwater/client";
import type { EntryOf } from "../history.js";
import { ALL, BULK_CAPPED, BULK_KEPT, KEPT, NEVER_REMOVED } from "../topics.js";
import { type Actor, recordGap, repeat, type Stage, seen, type WireMessage } from "./actor.js";
import { IMPATIENT, ourClient, overHttp, stockClient } from "./connections.js";
import { countingClient, type Protocol } from "./counting-client.js";
import { type Follow, overGraphQLWs, overMultipart, overOlderProtocol, overSse, overZeroMQ } from "./stock-clients.js";

const PAGE = "messages { id payload } gap { afterId throughId reason }";
const MESSAGES = "subscription ($topics: [String!]!) { messages(topics: $topics) { id payload } }";
const PAGES = `subscription ($topics: [String!]!) { pages(topics: $topics) { ${PAGE} } }`;
const HISTORY = `query ($topics: [String!]!, $after: ID) {
  history(topics: $topics, lastMessageId: $after, limit: 50) { lastMessageId ${PAGE} }
}`;
const KEYED_MESSAGES = `subscription ($topics: [String!]!, $key: String) {
  messages(topics: $topics, resumeKey: $key) { id payload }
}`;
const KEYED_PAGES = `subscription ($topics: [String!]!, $key: String) {
  pages(topics: $topics, resumeKey: $key) { ${PAGE} }
}`;
const MESSAGES_AFTER = `subscription ($topics: [String!]!, $after: ID) {
  messages(topics: $topics, lastMessageId: $after) { id payload }
}`;
const PAGES_AFTER = `subscription ($topics: [String!]!, $after: ID) {
  pages(topics: $topics, lastMessageId: $after) { lastMessageId ${PAGE} }
}`;

interface Page {
  messages: WireMessage[];
  gap?: Gap | null;
  lastMessageId?: string;
}
type Request = { query: string; variables: Record<string, unknown> };
type Result = { messages?: WireMessage; pages?: Page };
type Traits = Pick<EntryOf<"reader">, "mayRepeat" | "mustSurvive" | "owner">;
type Read = (stage: Stage, topics: string[], take: (page: Page) => void) => Promise<unknown>;

export const READERS: Record<string, Actor> = {
  ...readers("graphql-ws", { mayRepeat: true }, resumedByBroker(overGraphQLWs)),

  ...readers(
    "subscriptions-transport-ws",
    { mayRepeat: true },
    resumedByBroker(overOlderProtocol, keyedSubscriptionTo),
  ),

  ...readers("graphql-sse", { mayRepeat: false }, withOwnPosition(overSse)),

  ...readers("Apollo multipart", { mayRepeat: false }, withOwnPosition(overMultipart)),

  ...readers("Apollo on graphql-ws", { mayRepeat: true }, (stage, topics, take) =>
    throughApollo(new GraphQLWsLink(stockClient(stage)), topics, take),
  ),

  ...readers("resumeKey", { mayRepeat: true, mustSurvive: ["restart"] }, withResumeKey("graphql-transport-ws")),

  ...readers("older protocol", { mayRepeat: true, mustSurvive: ["restart"] }, withResumeKey("graphql-ws")),

  ...readers("client", { mayRepeat: false }, withOurClient()),

  ...readers("Apollo link", { mayRepeat: false }, ({ url, token, signal }, topics, take) => {
    const link = createLink({ url, token, ...IMPATIENT });
    signal.addEventListener("abort", () => link.close());
    return throughApollo(link, topics, take);
  }),

  ...readers("EventSource", { mayRepeat: false }, ({ url, token, signal }, topics, take) => {
    const selection = topics.map((topic) => `topic=${topic}`).join("&");
    const source = new EventSource(`${url}/events?since=now&${selection}&access_token=${token}`);
    signal.addEventListener("abort", () => source.close());
    source.addEventListener("message", ({ data }) => take({ messages: [JSON.parse(data)] }));
    source.addEventListener("gap", ({ data }) => take({ messages: [], gap: JSON.parse(data).gap }));
    return new Promise((_resolve, reject) => {
      source.addEventListener("error", ({ message }) => source.readyState === source.CLOSED && reject(message));
    });
  }),

  ...readers("history polling", { mayRepeat: false }, (stage, topics, take) => {
    const call = overHttp(stage);
    let after: string | undefined;
    return repeat(stage, 500, async () => {
      after ??= (await call<{ head: string }>("{ head }", {}))?.head;
      if (after === undefined) return;
      const data = await call<{ history: Page & { lastMessageId: string } }>(HISTORY, { topics, after });
      if (data === undefined) return;
      take(data.history);
      after = data.history.lastMessageId;
    });
  }),
};

export const ZEROMQ_READERS = readers("ZeroMQ", { mayRepeat: true }, resumedByBroker(overZeroMQ));

/** The user whose messages are the only ones that the `OWN_READERS` may read. */
export const OWNER = "client publisher";

export const OWN_READERS = readers("subscribeOwn", { mayRepeat: true, owner: OWNER }, resumedByBroker(overGraphQLWs));

export const BULK_READERS: Record<string, Actor> = {
  "bulk graphql-ws reader": readerOf([BULK_KEPT], { mayRepeat: true }, resumedByBroker(overGraphQLWs)),
  "bulk client reader": readerOf([BULK_KEPT, BULK_CAPPED], { mayRepeat: false }, withOurClient({ limit: 1000 })),
};

function withOurClient(options: { limit?: number } = {}): Read {
  return async (stage, topics, take) => {
    const onGap = (gap: Gap): void => take({ messages: [], gap });
    for await (const message of ourClient(stage).subscribe(topics, { ...options, onGap }))
      take({ messages: [message] });
  };
}

function resumedByBroker(follow: Follow, requestFor: typeof keyedSubscriptionTo = subscriptionTo): Read {
  return (stage, topics, take) => {
    const { query, variables } = requestFor(topics, stage.name);
    return follow<Result>(stage, { query, variables: () => variables, take: (result) => take(asPage(result)) });
  };
}

function withOwnPosition(follow: Follow): Read {
  return (stage, topics, take) => {
    let after: string | undefined;
    return follow<Result>(stage, {
      query: topics === KEPT ? MESSAGES_AFTER : PAGES_AFTER,
      variables: () => ({ topics, after }),
      take(result) {
        take(asPage(result));
        after = result.pages?.lastMessageId ?? result.messages?.id;
      },
    });
  };
}

function withResumeKey(protocol: Protocol): Read {
  return (stage, topics, take) => {
    const request = keyedSubscriptionTo(topics, stage.name);
    let highestId = 0;
    return countingClient<Result>(stage, protocol, request, (result) => {
      const page = asPage(result);
      take(page);
      const newIds = page.messages.map(({ id }) => Number(id)).filter((id) => id > highestId);
      highestId = newIds.at(-1) ?? highestId;
      return newIds.length;
    });
  };
}

/** Two of each kind: one on the topics that are kept, and one on all, which retention overtakes. */
function readers(kind: string, traits: Traits, read: Read): Record<string, Actor> {
  return {
    [`${kind} of kept topics`]: readerOf(KEPT, traits, read),
    [`${kind} of all topics`]: readerOf(ALL, traits, read),
  };
}

function readerOf(topics: string[], traits: Traits, read: Read): Actor {
  return (stage) => {
    const { name: reader, record } = stage;
    record({ type: "reader", reader, topics, ...traits });
    return read(stage, topics, ({ messages, gap }) => {
      if (gap) recordGap(stage, gap);
      for (const message of messages) record({ type: "received", reader, ...seen(message) });
    });
  };
}

/** `messages` ends at a gap, so it is for the topics that can have none. */
function subscriptionTo(topics: string[]): Request {
  return { query: topics.every((topic) => NEVER_REMOVED.includes(topic)) ? MESSAGES : PAGES, variables: { topics } };
}

function keyedSubscriptionTo(topics: string[], key: string): Request {
  return { query: topics === KEPT ? KEYED_MESSAGES : KEYED_PAGES, variables: { topics, key } };
}

function asPage({ messages, pages }: Result): Page {
  return pages ?? { messages: [messages as WireMessage] };
}

function throughApollo(link: ApolloLink, topics: string[], take: (page: Page) => void): Promise<void> {
  const { query, variables } = subscriptionTo(topics);
  const apollo = new ApolloClient({ link, cache: new InMemoryCache() });
  return new Promise((complete, reject) => {
    apollo.subscribe<Result>({ query: gql(query), variables, fetchPolicy: "no-cache" }).subscribe({
      next: ({ data, error }) => (error ? reject(error) : take(asPage(data as Result))),
      error: reject,
      complete,
    });
  });
}
