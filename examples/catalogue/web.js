// Serves records from a cache. Every node must hear of every change, so each subscribes and none consumes.
import { createServer } from "node:http";
import { createClient } from "tailwater/client";

const { TAILWATER_URL, REGISTRY_URL = "http://127.0.0.1:4010", PORT = "4011" } = process.env;
// It holds promises, so that a change also drops a fetch that began before it.
const cache = new Map();
const changes = createClient({ url: TAILWATER_URL }).subscribe("records.changed", { onGap: () => cache.clear() });
await changes.live;

async function load(id) {
  const response = await fetch(`${REGISTRY_URL}/records/${id}`);
  return { status: response.status, body: await response.text() };
}

const server = createServer(async (request, response) => {
  const id = /^\/records\/([\w-]+)$/.exec(request.url)?.[1];
  if (id === undefined) return response.writeHead(404).end();
  const outcome = cache.has(id) ? "hit" : "miss";
  if (outcome === "miss") cache.set(id, load(id));
  const { status, body } = await cache.get(id).catch(() => ({ status: 502 }));
  if (status !== 200) cache.delete(id);
  response.writeHead(status, { "content-type": "application/json", "x-cache": outcome }).end(body);
}).listen(Number(PORT), "127.0.0.1", () => console.log(`A web node is at http://127.0.0.1:${server.address().port}`));

for await (const { key } of changes) if (cache.delete(key)) console.log(`Dropped ${key}.`);
