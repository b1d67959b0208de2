import { randomBytes } from "node:crypto";
import { type Consumer, expectCount } from "../drivers/driver.js";
import { driverFor } from "../drivers/index.js";
import { type Events, orders } from "../load/events.js";
import { keepInFlight } from "../load/parallel.js";
import type { Workload } from "../scenario.js";
import { preload } from "./publishing.js";

export const WORKERS = 4;
export const PULL_LIMIT = 100;

export function replaying(events: Events, logLength: number): Workload {
  return {
    async prepare(pool) {
      const driver = driverFor(pool);
      const replay = await driver.replayer(await preload(await driver.publisher(), events, logLength));
      async function pass(): Promise<void> {
        let received = 0;
        let lastId = 0;
        await replay((id) => {
          if (id <= lastId) throw new Error(`Message ${id} was replayed after message ${lastId}.`);
          lastId = id;
          received++;
        });
        expectCount("replayed messages", received, logLength);
      }
      return async (hasTime) => logLength * (await keepInFlight(1, hasTime, pass));
    },
  };
}

/** Each pass consumes the same number of messages from the start of the log, with a new consumer. */
export function consuming({ perPass, logLength }: { perPass: number; logLength: number }): Workload {
  return {
    async prepare(pool) {
      const driver = driverFor(pool);
      await preload(await driver.publisher(), orders, logLength);
      const newConsumer = await driver.consumers(WORKERS);
      const pass = async (): Promise<void> => drain(await newConsumer(randomBytes(4).toString("hex")), perPass);
      return async (hasTime) => perPass * (await keepInFlight(1, hasTime, pass));
    },
  };
}

async function drain({ workers, remove }: Consumer, messageCount: number): Promise<void> {
  const seenIds = new Set<number>();
  let unclaimed = messageCount;
  await Promise.all(
    workers.map(async (worker) => {
      while (unclaimed > 0) {
        // Claim before asking, so that the workers stop at the same count however long the backlog is.
        const limit = Math.min(PULL_LIMIT, unclaimed);
        unclaimed -= limit;
        const ids = await worker.pull(limit);
        if (ids.length === 0) throw new Error("A pull came back empty before the backlog was drained.");
        unclaimed += limit - ids.length;
        for (const id of ids) seenIds.add(id);
      }
      await worker.ack();
    }),
  );
  await remove();
  expectCount("distinct messages", seenIds.size, messageCount);
}
