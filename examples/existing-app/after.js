import { createServer } from "node:http";
import { useServer as serveWebSockets } from "graphql-ws/use/ws";
import { createYoga } from "graphql-yoga";
import { openBroker } from "tailwater";
import { resumable } from "tailwater/graphql-ws";
import { WebSocketServer } from "ws";
import { servePage } from "./page.js";
import { schema } from "./schema.js";

const pubSub = (await openBroker({ db: process.env.DB ?? "kitchen.db" })).createPubSub();
const context = { pubSub };

const yoga = createYoga({ schema, context });
const server = createServer((request, response) => servePage(request, response) || yoga(request, response));
serveWebSockets(resumable({ schema, context }), new WebSocketServer({ server, path: "/graphql" }));
server.listen(Number(process.env.PORT ?? 4001), "127.0.0.1", () => {
  console.log(`The kitchen is at http://127.0.0.1:${server.address().port}/`);
});
