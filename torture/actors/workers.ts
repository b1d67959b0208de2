import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerInput, Gap, RateLimit } from "tailwater/client";
import { parseReceipts } from "../../src/model/consumers/receipt.js";
import type { Verdict } from "../history.js";
import { COMMON_TOPIC, HELD, KEPT } from "../topics.js";
import { type Actor, type Admin, repeat, type Stage, seen, type WireMessage } from "./actor.js";
import { type Call, ourClient, overHttp, overSocket, stockClient } from "./connections.js";

const DELIVERY = "receipt attempt leaseEndsAt message { id payload } gap { afterId throughId }";
const PULL = `mutation ($consumer: String!, $limit: Int!, $ack: [ID!]) {
  pull(consumer: $consumer, limit: $limit, wait: 500, ack: $ack) { deliveries { ${DELIVERY} } acked { receipt ok } }
}`;
const DELIVERIES = `subscription ($consumer: String!, $prefetch: Int!) {
  deliveries(consumer: $consumer, prefetch: $prefetch) { ${DELIVERY} }
}`;

export interface WorkerPace {
  /** How many messages a pull takes. The other kinds of worker hold about half as many. */
  batch: number;
  restMs: number;
  /** The longest that an ordinary message takes. */
  workMs: number;
  /** Divides the chances of a nack, a drop or slow work. */
  rarity: number;
}

const USUAL_PACE: WorkerPace = { batch: 8, restMs: 150, workMs: 40, rarity: 1 };

/** With no dead letters and no topic that drops what they need, every message is owed to each. */
export const CONSUMERS = [
  consumerOf("by-none", "NONE", [...KEPT, ...HELD]),
  consumerOf("by-key", "KEY", [...KEPT, ...HELD]),
  // Above the usual rate of its topic, and below that of the burst after a fault.
  consumerOf("limited", "NONE", [COMMON_TOPIC], { count: 3, per: 150 }),
] satisfies ConsumerInput[];

export function consumerOf(name: string, ordering: "NONE" | "KEY", topics: string[], rateLimit?: RateLimit<number>) {
  return { name, topics, ordering, rateLimit, lastMessageId: "0", ackTimeout: 1000, maxAttempts: null, backoff: [50] };
}

type Consumer = ReturnType<typeof consumerOf>;

export const WORKERS: Record<string, Actor> = Object.assign({}, ...CONSUMERS.map((it) => workersOf(it, USUAL_PACE)));

export function workersOf({ name, rateLimit }: Consumer, pace: WorkerPace): Record<string, Actor> {
  // The checker dates a lease by its end, which `consume` hides.
  const kinds = Object.entries({ pull, deliveries, ...(rateLimit ? {} : { consume }) });
  return Object.fromEntries(
    kinds.map(([kind, work]): [string, Actor] => [
      `${kind} worker ${name}`,
      (stage) => {
        stage.record({ type: "worker", worker: stage.name });
        return work(stage, name, pace);
      },
    ]),
  );
}

export async function putConsumer({ client, record, inTime }: Admin, consumer: Consumer): Promise<void> {
  await client.putConsumer(consumer, inTime());
  const { name, topics, ordering, ackTimeout: ackTimeoutMs, rateLimit } = consumer;
  record({ type: "consumer", consumer: name, topics, ordering, ackTimeoutMs, rateLimit });
}

interface Delivery {
  receipt: string;
  attempt: number;
  leaseEndsAt?: string;
  message: WireMessage;
  gap: Pick<Gap, "afterId" | "throughId"> | null;
}
type Settlement = { receipt: string; ok: boolean; leaseEndsAt?: string | null };
type Pulled = { pull: { deliveries: Delivery[]; acked: Settlement[] } };

/** Acks with the next pull. Now and then it extends a lease first, or drops a message. */
function pull(stage: Stage, consumer: string, { batch, restMs, rarity }: WorkerPace): Promise<void> {
  const { random, record } = stage;
  const call = overHttp(stage);
  let ack: string[] = [];
  return repeat(stage, restMs, async () => {
    for (const receipt of ack) record({ type: "settling", receipt, verdict: "ack" });
    const data = await call<Pulled>(PULL, { consumer, limit: batch, ack });
    if (data === undefined) return;
    for (const { receipt, ok } of data.pull.acked) record({ type: "settled", receipt, verdict: "ack", ok });
    for (const delivery of data.pull.deliveries) recordLease(stage, consumer, delivery);
    const receipts = data.pull.deliveries.map(({ receipt }) => receipt);
    if (receipts[0] !== undefined && random.oneIn(10)) await settle(stage, call, "extend", receipts[0]);
    ack = receipts.filter(() => !random.oneIn(20 * rarity));
  });
}

/** On stock graphql-ws. Now and then it nacks, or acks only after the lease has ended. */
function deliveries(stage: Stage, consumer: string, { batch, workMs, rarity }: WorkerPace): Promise<void> {
  const { random } = stage;
  const client = stockClient(stage);
  const handle = async (delivery: Delivery): Promise<void> => {
    recordLease(stage, consumer, delivery);
    await sleep(random.oneIn(20 * rarity) ? random.between(800, 1500) : random.between(0, workMs));
    await settle(stage, overSocket(client), random.oneIn(15 * rarity) ? "nack" : "ack", delivery.receipt);
  };
  return new Promise((complete, error) => {
    client.subscribe<{ deliveries: Delivery }>(
      { query: DELIVERIES, variables: { consumer, prefetch: batch / 2 } },
      { next: ({ data, errors }) => (data ? handle(data.deliveries).catch(error) : error(errors)), error, complete },
    );
  });
}

/** Our client's. Now and then it nacks, or works for so long that the client extends the lease. */
function consume(stage: Stage, consumer: string, { batch, workMs, rarity }: WorkerPace): Promise<void> {
  const { random, record, signal } = stage;
  const onError = (error: unknown): void => record({ type: "problem", text: `${stage.name}: ${error}` });
  return ourClient(stage).consume(
    consumer,
    async (delivery) => {
      const { receipt } = delivery;
      recordLease(stage, consumer, delivery);
      await sleep(random.oneIn(30 * rarity) ? random.between(400, 1200) : random.between(0, workMs));
      const verdict = random.oneIn(15 * rarity) ? "nack" : "ack";
      record({ type: "settling", receipt, verdict });
      record({ type: "settled", receipt, verdict, ok: await delivery[verdict]() });
    },
    {
      concurrency: batch / 2 - 1,
      signal,
      shutdownWaitMs: 1,
      onError,
      onGap: (gap) => recordConsumerGap(stage, consumer, gap),
    },
  );
}

function recordLease(stage: Stage, consumer: string, delivery: Delivery): void {
  const { name: worker, record, latestClock } = stage;
  const { receipt, attempt, leaseEndsAt, message, gap } = delivery;
  const endsAt = leaseEndsAt === undefined ? null : Date.parse(leaseEndsAt);
  const batch = parseReceipts([receipt])[0]?.lease.number;
  record({ type: "leased", worker, consumer, receipt, batch, attempt, endsAt, clock: latestClock(), ...seen(message) });
  if (gap !== null) recordConsumerGap(stage, consumer, gap);
}

export function recordConsumerGap({ record }: Stage, consumer: string, gap: Pick<Gap, "afterId" | "throughId">): void {
  record({ type: "consumer gap", consumer, afterId: Number(gap.afterId), throughId: Number(gap.throughId) });
}

async function settle({ record }: Stage, call: Call, verdict: Verdict, receipt: string): Promise<void> {
  record({ type: "settling", receipt, verdict });
  const query = `mutation ($receipt: ID!) { settled: ${verdict}(receipts: [$receipt]) { ok leaseEndsAt } }`;
  const [answer] = (await call<{ settled: Settlement[] }>(query, { receipt }))?.settled ?? [];
  if (answer === undefined) return;
  const endsAt = answer.leaseEndsAt ? Date.parse(answer.leaseEndsAt) : undefined;
  record({ type: "settled", receipt, verdict, ok: answer.ok, endsAt });
}
