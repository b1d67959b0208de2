import type { IncomingMessage, ServerResponse } from "node:http";
import type { GraphiQLOptions } from "graphql-yoga";
import { accepts } from "../exchange.js";
import { TOKEN_BAR, TOKEN_SCRIPT } from "./graphiql-token.js";

// Lines stay under 46 characters, which is what the editor shows in a window 1280 pixels wide.
const SUBSCRIBE = `# Press play. It waits for a message.
# Then open this page in a second BROWSER
# tab, and run Publish there.
#
# Changing to another tab of this page ends
# the subscription. Nothing is lost: come
# back and press play to replay the log.
subscription Subscribe {
  messages(
    topics: ["orders.>"]
    # "0" starts at the oldest message.
    # Leave it out to start from now.
    lastMessageId: "0"
  ) {
    id
    topic
    payload
    createdAt
  }
}
`;

const PUBLISH = `# The answer comes once the message is
# on disk.
mutation Publish {
  publish(input: {
    topic: "orders.created"
    payload: { item: "teapot", total: 42 }
  }) {
    id
  }
}
`;

const HISTORY = `# The ten newest orders of 40 or more.
query History {
  history(
    topics: ["orders.>"]
    filter: {
      path: "payload.total"
      gte: 40
    }
    newestFirst: true
    limit: 10
  ) {
    messages { id topic payload }
    hasMore
  }
}
`;

const GRAPHIQL_OPTIONS: GraphiQLOptions & { query: string } = {
  title: "Tailwater",
  subscriptionsProtocol: "WS",
  defaultTabs: [SUBSCRIBE, PUBLISH, HISTORY].map((query) => ({ query })),
  // Without this, a second browser tab opens on an empty editor.
  query: SUBSCRIBE,
  defaultEditorToolsVisibility: false,
};

/** GraphiQL's drag animation moves a tab from under the pointer as it is first pressed, and the click is lost. */
const STEADY_TABS = "<style>.graphiql-tab { transform: none !important }</style>";

let page: Promise<Buffer<ArrayBuffer>> | undefined;

export function wantsGraphiQL(request: IncomingMessage): boolean {
  return request.method === "GET" && accepts(request, "text/html");
}

export async function sendGraphiQL(_: IncomingMessage, response: ServerResponse): Promise<void> {
  const body = await renderGraphiQL();
  response.writeHead(200, { "content-type": "text/html; charset=utf-8", "x-frame-options": "SAMEORIGIN" }).end(body);
}

/** The page holds all of GraphiQL, some 9 MB, so that it needs no CDN. It is loaded when first asked for. */
function renderGraphiQL(): Promise<Buffer<ArrayBuffer>> {
  page ??= import("@graphql-yoga/render-graphiql").then((graphiql) => {
    const html = graphiql
      .renderGraphiQL(GRAPHIQL_OPTIONS)
      .replace("</head>", `${STEADY_TABS}<script>${TOKEN_SCRIPT}</script></head>`)
      .replace('<div id="root">', (root) => TOKEN_BAR + root)
      .replace(/YogaGraphiQL\.renderYogaGraphiQL(?=\(\s*window)/, "renderWithToken");
    return Buffer.from(html);
  });
  return page;
}
