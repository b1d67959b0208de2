// Each @ts-expect-error fails the check if a type has decayed to `any`.
import { ApolloClient, InMemoryCache } from "@apollo/client";
import type { ServerOptions } from "graphql-ws";
import { openBroker } from "tailwater";
import * as fullApollo from "tailwater/apollo";
import * as full from "tailwater/client";
import * as fullServer from "tailwater/graphql-ws";
import * as light from "tailwater-client";
import * as lightApollo from "tailwater-client/apollo";
import * as lightServer from "tailwater-client/graphql-ws";

type Extra = { socket: import("ws").WebSocket; request: import("node:http").IncomingMessage };

export async function use(): Promise<void> {
  const broker = await openBroker({ db: "events.db" });
  await broker.publish({ topic: "orders", payload: new light.RawJson("1") });
  // @ts-expect-error
  await broker.publish({ topic: 1 });
  // @ts-expect-error
  await full.createClient().publish({ topic: 1 });
  // @ts-expect-error
  await light.createClient().publish({ topic: 1 });

  for (const { createLink } of [fullApollo, lightApollo]) {
    new ApolloClient({ link: createLink(), cache: new InMemoryCache() });
    // @ts-expect-error
    createLink().concat(1);
  }

  fullServer.resumable() satisfies ServerOptions<undefined, Extra>;
  lightServer.resumable() satisfies ServerOptions<undefined, Extra>;
  // @ts-expect-error
  fullServer.resumable({ onConnect: ({ extra }) => extra.request.nothing });
  // @ts-expect-error
  lightServer.resumable({ onConnect: ({ extra }) => extra.request.nothing });
}
