// A broker and one page, on one port. The broker's /events does the rest.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { openBroker } from "tailwater";

const { DB = "pipeline-status.db", PORT = "7777" } = process.env;
const page = readFileSync(new URL("index.html", import.meta.url));

const server = createServer((request, response) => {
  if (request.url.split("?")[0] === "/") response.writeHead(200, { "content-type": "text/html" }).end(page);
  else response.writeHead(404).end();
});
const broker = await openBroker({ db: DB });
await broker.putPolicy({ pattern: "pipelines.>", maxAge: "30d" });
broker.mount(server, { path: "" });
await once(server.listen(Number(PORT), "127.0.0.1"), "listening");
console.log(`Pipeline status is at http://127.0.0.1:${server.address().port}`);
