import { keepInFlight } from "../load/parallel.js";
import { publishBatch } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { yoga } from "../servers/yoga.js";

const BATCH_SIZE = 100;
const BATCHES_IN_FLIGHT = 8;

const workload: Workload = {
  name: "batch",
  unit: "messages",
  async prepare(pool) {
    const connection = await pool.connect();
    return async (hasTime) => {
      const batches = await keepInFlight(BATCHES_IN_FLIGHT, hasTime, () => publishBatch(connection, BATCH_SIZE));
      return batches * BATCH_SIZE;
    };
  },
};

export const batch: Scenario = {
  name: "batch",
  description: `batches of ${BATCH_SIZE}, ${BATCHES_IN_FLIGHT} in flight on one socket`,
  subject: { server: tailwater, workload },
  reference: { server: yoga, workload },
};
