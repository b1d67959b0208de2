// Places two numbered orders a second with each server that is named. Usage: customers.js URL...
import { setTimeout as sleep } from "node:timers/promises";

const DISHES = ["soup", "noodles", "salad", "dumplings", "curry"];
const query = "mutation ($number: Int!, $dish: String!) { placeOrder(number: $number, dish: $dish) { number } }";

/** False if the server did not take it. */
async function placeOrder(endpoint, number) {
  const body = JSON.stringify({ query, variables: { number, dish: DISHES[number % DISHES.length] } });
  try {
    const response = await fetch(endpoint, { method: "POST", headers: { "content-type": "application/json" }, body });
    return Boolean((await response.json()).data);
  } catch {
    return false;
  }
}

async function keepOrdering(endpoint) {
  for (let number = 1; ; await sleep(500)) {
    if (await placeOrder(endpoint, number)) console.log(`${endpoint.host} took order ${number++}`);
    else console.error(`${endpoint.host} did not take order ${number}. Trying again.`);
  }
}

const urls = process.argv.slice(2);
if (urls.length === 0 || !urls.every((url) => URL.canParse(url) && url.startsWith("http"))) {
  console.error("Name each server by its URL, such as http://127.0.0.1:4001");
  process.exit(1);
}
await Promise.all(urls.map((url) => keepOrdering(new URL("/graphql", url))));
