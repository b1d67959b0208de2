import { createClient } from "graphql-ws";
import WebSocket from "ws";
import type { Step } from "./check-sync.js";

const ROUNDS = 3;

/** Publishes, leases and acks, one thing at a time. It asks over HTTP, since a WebSocket client masks what it sends. */
export async function takeSteps(endpoint: URL): Promise<Step[]> {
  const steps: Step[] = [];
  const ask = async <Value>(label: string, field: string): Promise<Value> => {
    const body = JSON.stringify({ query: `mutation { ${label}: ${field} }` });
    const response = await fetch(endpoint, { method: "POST", headers: { "content-type": "application/json" }, body });
    const { data, errors } = (await response.json()) as { data: Record<string, Value>; errors?: unknown };
    if (errors !== undefined) throw new Error(JSON.stringify(errors));
    return data[label] as Value;
  };
  const take = <Value>(step: Step, field: string): Promise<Value> => {
    steps.push(step);
    return ask(step.label, field);
  };

  // With an id that is no UUID it has no resume record, whose syncs could be taken for those of a step.
  const subscriber = createClient({
    url: endpoint.href.replace("http", "ws"),
    webSocketImpl: WebSocket,
    generateID: () => "1",
  });
  try {
    await ask("consumer", 'putConsumer(input: { name: "traced", topics: ["t"] }) { name }');
    const pages = subscriber.iterate({
      query: 'subscription { pages(topics: ["t"]) { messages { shown: payload } } }',
    });
    await pages.next();
    for (let round = 1; round <= ROUNDS; round++) {
      const stored = `payload_${round}`;
      await take(
        { label: `publish_${round}`, stored, delivered: `shown\\":\\"${stored}` },
        // Twice, since the end of a page may split one.
        `publish(input: { topic: "t", payload: "${stored} ${stored}" }) { id }`,
      );
      await pages.next();
      const { deliveries } = await take<{ deliveries: { receipt: string }[] }>(
        { label: `lease_${round}` },
        'pull(consumer: "traced") { deliveries { receipt } }',
      );
      await take({ label: `ack_${round}` }, `ack(receipts: ["${deliveries[0]?.receipt}"]) { ok }`);
    }
    return steps;
  } finally {
    await subscriber.dispose();
  }
}
