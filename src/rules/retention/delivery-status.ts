import { PatternIndex } from "../../model/topics/pattern-index.js";
import { type ConsumerRow, UNSETTLED_STATES } from "../ports/consumer-rows.js";
import type { Stub } from "../ports/retention-rows.js";
import type { Tx } from "../ports/tx.js";

/** What the consumers of a message's topic have done with it. */
export type Claim =
  | "no consumers"
  | "settled"
  /** It is one user's, and each consumer takes only another's. So no user's consumer gets it removed unseen. */
  | "passed over"
  /** It is leased, to be retried, waiting for its key or dead. */
  | "held"
  /** A consumer has not come to it, nor therefore to anything after it. */
  | "unreached";

const CONSUMERS_PER_READ = 1000;

/**
 * By message id. Workers go on meanwhile, but a message only moves from unreached to behind a blocked key to a hold
 * of its own, and these are read in that order, so none is taken for settled that is not. What would move one
 * back calls `excludeSweeps` first.
 */
export async function claimsOn(tx: Tx, stubs: readonly Stub[]): Promise<Map<number, Claim>> {
  const claims = new Map<number, Claim>();
  if (stubs.length === 0) return claims;
  const index = await consumersByPattern(tx);
  const byTopic = new Map<string, ConsumerRow[]>();
  const toCheck = new Map<ConsumerRow, Stub[]>();
  for (const stub of stubs) {
    const consumers = byTopic.get(stub.topic) ?? [...new Set(index.matching(stub.topic).flat())];
    byTopic.set(stub.topic, consumers);
    const isUnreached = consumers.some((consumer) => consumer.reached < stub.id);
    claims.set(stub.id, consumers.length === 0 ? "no consumers" : isUnreached ? "unreached" : "settled");
    for (const consumer of isUnreached ? [] : consumers.filter(hasHolds)) {
      if (!toCheck.get(consumer)?.push(stub)) toCheck.set(consumer, [stub]);
    }
  }
  const settled = stubs.filter((stub) => claims.get(stub.id) === "settled");
  for (const { id } of await passedOver(tx, settled, byTopic)) claims.set(id, "passed over");
  const held = await Promise.all([...toCheck].map(([consumer, its]) => heldBy(tx, consumer, its)));
  for (const id of held.flat()) claims.set(id, "held");
  return claims;
}

export function hasHolds({ counts }: ConsumerRow): boolean {
  return counts.dead > 0 || UNSETTLED_STATES.some((state) => counts[state] > 0);
}

async function passedOver(tx: Tx, stubs: readonly Stub[], byTopic: Map<string, ConsumerRow[]>): Promise<Stub[]> {
  const usersByTopic = new Map(
    [...byTopic]
      .filter(([, consumers]) => consumers.every(({ settings }) => !settings.promiscuous))
      .map(([topic, consumers]) => [topic, new Set(consumers.map(({ settings }) => settings.user))]),
  );
  const doubtful = stubs.filter((stub) => usersByTopic.has(stub.topic));
  if (doubtful.length === 0) return [];
  const owners = await tx.owners(doubtful.map((stub) => stub.id));
  return doubtful.filter(({ id, topic }) => {
    const owner = owners.get(id) ?? null;
    return owner !== null && !usersByTopic.get(topic)?.has(owner);
  });
}

async function heldBy(tx: Tx, { name, counts }: ConsumerRow, stubs: readonly Stub[]): Promise<number[]> {
  const keys = new Set(counts.blocked === 0 ? [] : stubs.flatMap((stub) => stub.key ?? []));
  const firsts = keys.size === 0 ? [] : await tx.firstHoldsOfKeys(name, [...keys]);
  const blockedFrom = new Map(
    firsts.filter((hold) => hold.state === "blocked").map((hold) => [hold.key, hold.messageId]),
  );
  const waiting = stubs.filter((stub) => stub.id >= (blockedFrom.get(stub.key) ?? Number.POSITIVE_INFINITY));
  const holds = await tx.holds(
    name,
    stubs.map((stub) => stub.id),
  );
  return [...waiting.map((stub) => stub.id), ...holds.map((hold) => hold.messageId)];
}

async function consumersByPattern(tx: Tx): Promise<PatternIndex<ConsumerRow[]>> {
  const index = new PatternIndex<ConsumerRow[]>();
  for (let after: string | undefined = ""; after !== undefined; ) {
    const consumers: ConsumerRow[] = await tx.consumersAfter(after, CONSUMERS_PER_READ);
    for (const consumer of consumers) {
      for (const pattern of consumer.settings.topics)
        if (!index.get(pattern)?.push(consumer)) index.set(pattern, [consumer]);
    }
    after = consumers[CONSUMERS_PER_READ - 1]?.name;
  }
  return index;
}
