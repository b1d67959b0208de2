// Routes for publishing and long polling, with the broker's own API beside them.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { BrokerError, openBroker, parseJson } from "tailwater";
import { Channels } from "./channels.js";

const { DB = "ci-events.db", PORT = "8001", KEEP_ALIVE = "45s" } = process.env;
const USERS = new Map(Object.entries(JSON.parse(readFileSync(new URL("users.json", import.meta.url), "utf8"))));
const STATUS = { BAD_USER_INPUT: 400, UNAUTHENTICATED: 401, NOT_FOUND: 404, CONFLICT: 409, LIMIT_EXCEEDED: 413 };
const MAX_BODY_BYTES = 1024 * 1024;

const broker = await openBroker({ db: DB });
await broker.putPolicy({ pattern: "ci.>", maxAge: "7d" });
const channels = new Channels(broker, KEEP_ALIVE);

async function route(request, callerGone) {
  const user = USERS.get(request.headers.authorization?.replace(/^Bearer /i, ""));
  if (user === undefined) throw new BrokerError("UNAUTHENTICATED", "Send a token from users.json as a bearer token.");
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  if (request.method === "GET" && pathname === "/whoami") return { user };
  const [, action, name] = /^\/(\w+)\/([\w-]+)$/.exec(pathname) ?? [];
  switch (`${request.method} ${action}`) {
    case "POST subscribe":
      return channels.subscribe(user, name, {
        promiscuous: /^(true|1|yes|on)$/i.test(searchParams.get("promisc")),
        subscriberId: searchParams.get("subscriber_id"),
      });
    case "POST publish":
      return channels.publish(user, name, await readJson(request));
    case "GET listen":
      return channels.listen(user, name, callerGone);
    case "POST unsubscribe":
      return channels.unsubscribe(user, name);
    default:
      throw new BrokerError("NOT_FOUND", "There is no such route. A channel's name has letters, digits, _ and -.");
  }
}

async function readJson(request) {
  const chunks = [];
  let bytes = 0;
  for await (const chunk of request) {
    bytes += chunk.length;
    if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > MAX_BODY_BYTES) throw new BrokerError("LIMIT_EXCEEDED", "The body is larger than 1 MiB.");
  try {
    return parseJson(new TextDecoder().decode(Buffer.concat(chunks))) ?? {};
  } catch {
    throw new BrokerError("BAD_USER_INPUT", "The body is not JSON.");
  }
}

const server = createServer(async (request, response) => {
  const callerGone = new AbortController();
  response.on("close", () => callerGone.abort()).setHeader("content-type", "application/json");
  try {
    response.end(JSON.stringify((await route(request, callerGone.signal)) ?? null));
  } catch (error) {
    response.writeHead(STATUS[error.code] ?? 503).end(JSON.stringify({ detail: error.message }));
  }
});
// The same users may read events over GraphQL, and claim jobs.
broker.mount(server, {
  path: "",
  authenticate: ({ token }) => (USERS.has(token) ? { user: USERS.get(token), grants: { subscribe: ["ci.>"] } } : null),
});
await once(server.listen(Number(PORT), "127.0.0.1"), "listening");
console.log(`CI events are at http://127.0.0.1:${server.address().port}`);
