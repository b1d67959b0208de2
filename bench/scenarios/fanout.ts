import { Audience } from "../load/audience.js";
import { keepInFlight } from "../load/parallel.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { yoga } from "../servers/yoga.js";

const SUBSCRIBERS = 500;
/** A message is in flight until the slowest subscriber has it, which bounds what a server can queue. */
const MESSAGES_IN_FLIGHT = 64;

const workload: Workload = {
  name: "fanout",
  unit: "deliveries",
  async prepare(pool) {
    const audience = await Audience.gather(pool, SUBSCRIBERS);
    return async (hasTime) => {
      const messages = await keepInFlight(MESSAGES_IN_FLIGHT, hasTime, () => audience.broadcast());
      audience.verify();
      return messages * SUBSCRIBERS;
    };
  },
};

export const fanout: Scenario = {
  name: "fanout",
  description: `${SUBSCRIBERS} subscribers, ${MESSAGES_IN_FLIGHT} messages in flight`,
  subject: { server: tailwater, workload },
  reference: { server: yoga, workload },
  targetRatio: 15,
};
