import { startBroker } from "./broker.js";
import { newDatabase } from "./database.js";

/** Two brokers in this process that hear of each other only by notification. On SQLite, the one broker twice. */
export async function startPair(options = {}) {
  const settings = { ...newDatabase(), pollInterval: 3_600_000, ...options };
  const first = await startBroker(settings);
  return [first, "dbSchema" in settings ? await startBroker(settings) : first];
}
