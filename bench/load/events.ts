export const TOPIC = "orders.placed";

const CITIES = ["Lisbon", "Osaka", "Nairobi", "Toronto", "Tallinn"];
const DISTINCT_EVENTS = 1000;

const inputs = Array.from({ length: DISTINCT_EVENTS }, (_, n) => JSON.stringify({ topic: TOPIC, payload: order(n) }));
let cursor = 0;

/** A `PublishInput` as JSON text, with a payload of about 200 bytes. */
export function nextInputJson(topic = TOPIC): string {
  cursor = (cursor + 1) % inputs.length;
  const input = inputs[cursor] as string;
  return topic === TOPIC ? input : input.replace(TOPIC, topic);
}

function order(n: number): object {
  return {
    orderId: `ord_${480_000 + n}`,
    customer: { id: 10_000 + ((n * 7919) % 90_000), email: `buyer${n}@example.com` },
    items: [{ sku: `SKU-${1000 + ((n * 31) % 9000)}`, quantity: 1 + (n % 4), price: (499 + n * 13) / 100 }],
    currency: "EUR",
    shipTo: CITIES[n % CITIES.length],
    express: n % 3 === 0,
    status: "placed",
  };
}
