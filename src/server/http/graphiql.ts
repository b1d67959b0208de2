import type { GraphiQLOptions } from "graphql-yoga";

export const EXAMPLE_TABS = [
  {
    query: `# Press the play button, and leave this running.
# Then open this page in a second browser tab, and run Publish there.
#
# "0" starts at the oldest message. Pass the last id that you saw
# to go on from there, or leave it out to start from now.
subscription Subscribe {
  messages(topics: ["orders.>"], lastMessageId: "0") {
    id
    topic
    payload
    createdAt
  }
}
`,
  },
  {
    query: `# The answer comes once the message is on disk.
mutation Publish {
  publish(input: {
    topic: "orders.created"
    payload: { item: "teapot", total: 42 }
  }) {
    id
  }
}
`,
  },
  {
    query: `# The ten newest orders with a total of 40 or more.
query History {
  history(
    topics: ["orders.>"]
    filter: { path: "payload.total", gte: 40 }
    newestFirst: true
    limit: 10
  ) {
    messages { id topic payload }
    hasMore
  }
}
`,
  },
];

export const GRAPHIQL_OPTIONS: GraphiQLOptions = {
  title: "Tailwater",
  subscriptionsProtocol: "WS",
  defaultTabs: EXAMPLE_TABS,
  defaultEditorToolsVisibility: false,
};

let page: Promise<Buffer<ArrayBuffer>> | undefined;

/** The page holds all of GraphiQL, some 9 MB, so that it needs no CDN. It is loaded when first asked for. */
export function renderGraphiQL(): Promise<Buffer<ArrayBuffer>> {
  page ??= import("@graphql-yoga/render-graphiql").then((graphiql) =>
    Buffer.from(graphiql.renderGraphiQL(GRAPHIQL_OPTIONS)),
  );
  return page;
}
