import type { Publisher } from "../drivers/driver.js";
import { driverFor } from "../drivers/index.js";
import type { Events } from "../load/events.js";
import { inParallel, keepInFlight } from "../load/parallel.js";
import type { Workload } from "../scenario.js";

const PRELOAD_BATCH_SIZE = 250;
const PRELOAD_BATCHES_IN_FLIGHT = 4;

export function singlePublishes(events: Events, inFlight: number): Workload {
  return {
    async prepare(pool) {
      const publisher = await driverFor(pool).publisher();
      return (hasTime) => keepInFlight(inFlight, hasTime, () => publisher.publish(events()));
    },
  };
}

export function batchPublishes(events: Events, { size, inFlight }: { size: number; inFlight: number }): Workload {
  return {
    async prepare(pool) {
      const publisher = await driverFor(pool).publisher();
      const publish = (): Promise<number> => publisher.publishBatch(Array.from({ length: size }, events));
      return async (hasTime) => size * (await keepInFlight(inFlight, hasTime, publish));
    },
  };
}

/** Fills the log, and resolves to the highest id in it. */
export async function preload(publisher: Publisher, events: Events, messageCount: number): Promise<number> {
  let remaining = messageCount;
  let highestId = 0;
  await inParallel(PRELOAD_BATCHES_IN_FLIGHT, async () => {
    while (remaining > 0) {
      const size = Math.min(remaining, PRELOAD_BATCH_SIZE);
      remaining -= size;
      const id = await publisher.publishBatch(Array.from({ length: size }, events));
      highestId = Math.max(highestId, id);
    }
  });
  return highestId;
}
