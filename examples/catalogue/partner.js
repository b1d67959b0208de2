// Someone else's endpoint. It knows Standard Webhooks, and nothing of Tailwater.
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";

const { TAILWATER_SECRET, PORT = "4013" } = process.env;
if (!TAILWATER_SECRET) throw new Error("Set TAILWATER_SECRET to the secret that the relay signs with.");
const webhook = new Webhook(TAILWATER_SECRET);
const seen = new Set();

const server = createServer(async (request, response) => {
  try {
    const { data } = webhook.verify(await buffer(request), request.headers);
    const id = request.headers["webhook-id"];
    if (!seen.has(id)) console.log(`Told: ${data.id}, version ${data.version}`);
    seen.add(id);
    response.writeHead(204).end();
  } catch (error) {
    response.writeHead(400).end(error.message);
  }
}).listen(Number(PORT), "127.0.0.1", () => console.log(`The partner is at http://127.0.0.1:${server.address().port}`));
