// The actors of `--load`. They have topics of their own, and share the brokers and their commits with all the others.
import { BULK_CAPPED, BULK_KEPT } from "../topics.js";
import { type Actor, type Group, repeat, type Stage } from "./actor.js";
import { ourClient, overHttp, overSocket, stockClient } from "./connections.js";
import { PUBLISH_BATCH, recording, type Send, type Stored, untilConfirmed } from "./publishers.js";
import { BULK_READERS } from "./readers.js";
import { consumerOf, putConsumer, type WorkerPace, workersOf } from "./workers.js";

const TICK_MS = 50;
const MAX_BATCH = 1000;
const MAX_UNANSWERED = 2000;
/**
 * Beyond this, publishers wait for the workers, or a slow machine could never work the backlog off. Hundreds of lapsed
 * leases are tried one by one, which is no stall, so each publisher still sends a message now and then.
 */
const MAX_UNLEASED = 10_000;
const TRICKLE_MS = 500;
const CONSUMER = { ...consumerOf("bulk", "NONE", [BULK_KEPT]), ackTimeout: 5000 };
const PACE: WorkerPace = { batch: 200, restMs: 5, workMs: 0, rarity: 50 };

/** Offers `rate` messages a second in all. */
export function bulkGroup(rate: number): Group {
  const publisher =
    (keepsCallOrder: boolean, connect: (stage: Stage) => Send): Actor =>
    async (stage) => {
      const pickTopic = (): string => (stage.random.oneIn(4) ? BULK_CAPPED : BULK_KEPT);
      const [publish, send] = [recording(stage, { keepsCallOrder }, pickTopic), connect(stage)];
      let unanswered = 0;
      let lastAt = Date.now();
      await new Promise((resolve, reject) => {
        repeat(stage, TICK_MS, async () => {
          const elapsedMs = Date.now() - lastAt;
          const isHeldBack = stage.backlogOf(CONSUMER.name) > MAX_UNLEASED;
          if (isHeldBack && elapsedMs < TRICKLE_MS) return;
          const count = isHeldBack ? 1 : Math.min(Math.ceil((elapsedMs * rate) / 1000 / publisherCount), MAX_BATCH);
          lastAt = Date.now();
          if (count === 0 || unanswered > MAX_UNANSWERED) return;
          unanswered += count;
          publish(count, send).then(() => (unanswered -= count), reject);
        }).then(resolve, reject);
      });
    };
  const publishers = {
    "bulk client publisher": publisher(true, (stage) => {
      const client = ourClient(stage);
      return (inputs) => Promise.all(inputs.map((input) => client.publish(input)));
    }),
    "bulk graphql-ws publisher": publisher(false, (stage) => {
      const call = overSocket(stockClient(stage));
      return async (inputs) => (await call<{ publishBatch: Stored }>(PUBLISH_BATCH, { inputs }))?.publishBatch;
    }),
    "bulk HTTP publisher": publisher(false, (stage) => untilConfirmed(stage, overHttp(stage))),
  };
  const publisherCount = Object.keys(publishers).length;
  return {
    actors: { ...BULK_READERS, ...workersOf(CONSUMER, PACE), ...publishers },
    grants: { append: [BULK_KEPT, BULK_CAPPED], subscribe: [BULK_KEPT, BULK_CAPPED], work: [CONSUMER.name] },
    async setUp(admin) {
      await admin.client.putPolicy({ pattern: BULK_CAPPED, maxMessages: 500 }, admin.inTime());
      await putConsumer(admin, CONSUMER);
    },
  };
}
