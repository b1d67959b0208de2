import { ApolloClient, InMemoryCache } from "@apollo/client";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { ApolloProvider } from "@apollo/client/react";
import { createClient } from "graphql-ws";
import { createRoot } from "react-dom/client";
import { Kitchen } from "./kitchen.js";

const socket = createClient({
  url: `ws://${location.host}/graphql`,
  retryAttempts: Number.POSITIVE_INFINITY,
  shouldRetry: () => true,
  // Long enough to watch.
  retryWait: () => new Promise((resolve) => setTimeout(resolve, 3000)),
});
const client = new ApolloClient({ link: new GraphQLWsLink(socket), cache: new InMemoryCache() });

createRoot(document.getElementById("root") as HTMLElement).render(
  <ApolloProvider client={client}>
    <Kitchen socket={socket} />
  </ApolloProvider>,
);
