import { consumeOldest, PULL_LIMIT } from "../load/consuming.js";
import { keepInFlight } from "../load/parallel.js";
import { preload } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { fanout } from "./fanout.js";

const WORKERS = 4;
const MESSAGES_PER_PASS = 40_000;

export const consume: Scenario = {
  name: "consume",
  description: `${WORKERS} workers pull and ack in batches of ${PULL_LIMIT}, against the baseline's fan-out`,
  subject: { server: tailwater, workload: consumeWorkload({ name: "consume", backlogInPasses: 1 }) },
  reference: fanout.reference,
  targetRatio: 2,
};

/** Each pass consumes the same number of messages from the start of the log, with a new consumer. */
export function consumeWorkload({ name, backlogInPasses }: { name: string; backlogInPasses: number }): Workload {
  return {
    name,
    unit: "messages",
    async prepare(pool) {
      const admin = await pool.connect();
      await preload(admin, MESSAGES_PER_PASS * backlogInPasses);
      const workers = await Promise.all(Array.from({ length: WORKERS }, () => pool.connect()));
      return async (hasTime) => {
        const passes = await keepInFlight(1, hasTime, () => consumeOldest(admin, workers, MESSAGES_PER_PASS));
        return passes * MESSAGES_PER_PASS;
      };
    },
  };
}
