import { type Actor, repeat } from "./actor.js";
import { overHttp } from "./connections.js";
import { CONSUMERS, recordConsumerGap } from "./workers.js";

const LAST_GAP = "query ($name: String!) { consumer(name: $name) { lastGap { afterId throughId } } }";

/** A worker is told of a gap once, in an answer that a fault can drop. So this reads what each consumer has kept. */
export const watchConsumerGaps: Actor = (stage) => {
  const call = overHttp(stage);
  const lastSeen = new Map<string, string>();
  return repeat(stage, 300, async () => {
    for (const { name } of CONSUMERS) {
      const data = await call<{ consumer: { lastGap: { afterId: string; throughId: string } | null } }>(LAST_GAP, {
        name,
      });
      const gap = data?.consumer.lastGap;
      if (!gap || lastSeen.get(name) === gap.throughId) continue;
      lastSeen.set(name, gap.throughId);
      recordConsumerGap(stage, name, gap);
    }
  });
};
