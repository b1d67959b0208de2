import { expect, test } from "vitest";
import { startBroker } from "../../support/broker.js";

const PAGE_BYTES = 200_000;
const aliased = (count: number, field: string) => Array.from({ length: count }, (_, n) => `a${n}: ${field}`).join(" ");
const COPIES = aliased(40, "payload");

test.each([
  ["a payload", `{ history(topics: ["t"]) { messages { ${COPIES} } } }`],
  [
    "a fragment",
    `{ history(topics: ["t"]) { ${aliased(40, "messages { ...M }")} } } fragment M on Message { payload }`,
  ],
  ["a read", `{ ${aliased(40, 'history(topics: ["t"]) { messages { payload } }')} }`],
  ["a pulled payload", `mutation { pull(consumer: "c", limit: 100) { deliveries { message { ${COPIES} } } } }`],
  ["a streamed payload", `subscription { pages(topics: ["t"], lastMessageId: "0") { messages { ${COPIES} } } }`],
])("forty aliases of %s do not give forty pages' worth", async (_, query) => {
  const { http, connect } = await startBroker({ maxPageBytes: PAGE_BYTES, maxPayloadBytes: PAGE_BYTES });
  await http.run('mutation { putConsumer(input: { name: "c", topics: ["t"] }) { name } }');
  await http.publishAll(Array.from({ length: 100 }, () => ({ topic: "t", payload: "x".repeat(2000) })));

  const { data, errors } = await connect().request(query);
  expect(errors).toBeUndefined();
  // A message's four large fields may each be selected once without shrinking the page.
  expect(JSON.stringify(data).length).toBeGreaterThan(PAGE_BYTES / 2);
  expect(JSON.stringify(data).length).toBeLessThan(5 * PAGE_BYTES);
});
