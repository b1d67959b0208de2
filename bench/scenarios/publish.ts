import { keepInFlight } from "../load/parallel.js";
import { publishOne } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { yoga } from "../servers/yoga.js";

const IN_FLIGHT = 64;

const workload: Workload = {
  name: "publish",
  unit: "messages",
  async prepare(pool) {
    const connection = await pool.connect();
    return (hasTime) => keepInFlight(IN_FLIGHT, hasTime, () => publishOne(connection));
  },
};

export const publish: Scenario = {
  name: "publish",
  description: `single publishes, ${IN_FLIGHT} in flight on one socket`,
  subject: { server: tailwater, workload },
  reference: { server: yoga, workload },
  targetRatio: 1,
};
