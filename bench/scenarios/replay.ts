import type { Connection } from "../load/connection.js";
import { TOPIC } from "../load/events.js";
import { keepInFlight } from "../load/parallel.js";
import { preload } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwater } from "../servers/tailwater.js";
import { fanout } from "./fanout.js";

/** Long enough that a replay reads the store, not only the recent messages that a broker keeps in memory. */
const LOG_LENGTH = 200_000;

const workload: Workload = {
  name: "replay",
  unit: "deliveries",
  async prepare(pool) {
    const connection = await pool.connect();
    const lastId = await preload(connection, LOG_LENGTH);
    return async (hasTime) => LOG_LENGTH * (await keepInFlight(1, hasTime, () => replayLog(connection, lastId)));
  },
};

export const replay: Scenario = {
  name: "replay",
  description: `one reader replays ${LOG_LENGTH.toLocaleString("en-US")} messages, against the baseline's fan-out`,
  subject: { server: tailwater, workload },
  reference: fanout.reference,
  targetRatio: 5,
};

async function replayLog(connection: Connection, lastId: number): Promise<void> {
  let received = 0;
  await new Promise<void>((resolve) => {
    connection.subscribe({ topics: [TOPIC], lastMessageId: "0" }, (messageId) => {
      received++;
      if (messageId === lastId) resolve();
    });
  });
  connection.unsubscribe();
  if (received !== LOG_LENGTH) throw new Error(`A replay delivered ${received} of ${LOG_LENGTH} messages.`);
}
