// Runs in Node and in a browser.
import { createClient } from "tailwater-client";

export async function roundTrip(url) {
  const client = createClient({ url });
  await client.publish({ topic: "orders", payload: "stored" });
  const payloads = [];
  for await (const { payload } of client.subscribe("orders", { lastMessageId: "0" })) {
    if (payloads.push(payload) === 2) break;
    await client.publish({ topic: "orders", payload: "live" });
  }
  await client.close();
  return payloads;
}
