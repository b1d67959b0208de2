import { once } from "node:events";
import { spawnBroker } from "../process.js";

// Buffers are freed a moment after the collection that finds them dead, hence the second one.
const PROBE = `process.on("message", () => {
  gc();
  setImmediate(() => (gc(), process.send(process.memoryUsage())));
})`;

/** A real broker whose `liveBytes` gives its heap plus its buffers, after a garbage collection. */
export async function spawnMeasuredBroker(settings = {}) {
  const broker = await spawnBroker(settings, {
    nodeArgs: ["--expose-gc", "--import", `data:text/javascript,${encodeURIComponent(PROBE)}`],
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const liveBytes = async () => {
    broker.child.send("measure");
    const [usage] = await once(broker.child, "message");
    return usage.heapUsed + usage.external;
  };
  return { ...broker, liveBytes };
}
