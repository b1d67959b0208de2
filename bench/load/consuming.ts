import { randomUUID } from "node:crypto";
import type { Connection } from "./connection.js";
import { TOPIC } from "./events.js";

export const PULL_LIMIT = 100;

const PUT_CONSUMER = "mutation ($input: ConsumerInput!) { putConsumer(input: $input) { name } }";
const DELETE_CONSUMER = "mutation ($name: String!) { deleteConsumer(name: $name) }";
const ACK = "mutation ($receipts: [ID!]!) { ack(receipts: $receipts) { ok } }";
const PULL = `mutation ($consumer: String!, $limit: Int, $ack: [ID!]) {
  pull(consumer: $consumer, limit: $limit, ack: $ack) {
    deliveries { receipt message { id topic payload createdAt } }
    acked { ok }
  }
}`;

interface Settlement {
  ok: boolean;
}

interface PullResult {
  deliveries: { receipt: string; message: { id: string } }[];
  acked: Settlement[];
}

/** Shares the oldest `messageCount` messages among the workers, through a new consumer, and acks each once. */
export async function consumeOldest(admin: Connection, workers: Connection[], messageCount: number): Promise<void> {
  const consumer = `bench-${randomUUID()}`;
  const seenIds = new Set<string>();
  let unclaimed = messageCount;

  async function work(worker: Connection): Promise<void> {
    let receipts: string[] = [];
    while (unclaimed > 0) {
      // Claim before asking, so that the workers stop at the same count however long the backlog is.
      const limit = Math.min(PULL_LIMIT, unclaimed);
      unclaimed -= limit;
      const variablesJson = JSON.stringify({ consumer, limit, ack: receipts });
      const { pull } = await worker.request<{ pull: PullResult }>(PULL, variablesJson);
      expectAcked(pull.acked, receipts);
      if (pull.deliveries.length === 0) throw new Error("A pull came back empty before the backlog was drained.");
      unclaimed += limit - pull.deliveries.length;
      for (const { message } of pull.deliveries) seenIds.add(message.id);
      receipts = pull.deliveries.map(({ receipt }) => receipt);
    }
    if (receipts.length === 0) return;
    const { ack } = await worker.request<{ ack: Settlement[] }>(ACK, JSON.stringify({ receipts }));
    expectAcked(ack, receipts);
  }

  await admin.request(PUT_CONSUMER, JSON.stringify({ input: { name: consumer, topics: [TOPIC], lastMessageId: "0" } }));
  await Promise.all(workers.map(work));
  await admin.request(DELETE_CONSUMER, JSON.stringify({ name: consumer }));
  if (seenIds.size !== messageCount) {
    throw new Error(`${messageCount} deliveries held ${seenIds.size} distinct messages.`);
  }
}

function expectAcked(settlements: Settlement[], receipts: string[]): void {
  const accepted = settlements.filter(({ ok }) => ok).length;
  if (accepted !== receipts.length) throw new Error(`${accepted} of ${receipts.length} acks were accepted.`);
}
