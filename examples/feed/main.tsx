import { ApolloClient, InMemoryCache } from "@apollo/client";
import { ApolloProvider } from "@apollo/client/react";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createLink } from "tailwater/apollo";
import { Feed } from "./feed.js";
import "./style.css";

/** Filled in by serve.js. */
declare const TAILWATER_URL: string;

const link = createLink({ url: TAILWATER_URL });
const client = new ApolloClient({ link, cache: new InMemoryCache() });

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <ApolloProvider client={client}>
      <Feed connection={link.connection} />
    </ApolloProvider>
  </StrictMode>,
);
