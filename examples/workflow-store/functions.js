// Functions for workflows to call: POST /NAME takes JSON and gives JSON.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const FUNCTIONS = new Map([
  ["/greet", (name) => `Hello, ${name}`],
  ["/shout", (text) => `${text.toUpperCase()}!`],
  ["/dawdle", (value) => setTimeout(10_000, value)],
]);

const server = createServer(async (request, response) => {
  try {
    if (FUNCTIONS.has(request.url)) response.end(JSON.stringify(await FUNCTIONS.get(request.url)(await json(request))));
    else response.writeHead(404).end("There is no such function.");
  } catch (error) {
    response.writeHead(500).end(error.message);
  }
});
await once(server.listen(Number(process.env.PORT ?? 4002), "127.0.0.1"), "listening");
console.log(`The functions are at http://127.0.0.1:${server.address().port}`);
