// A broker's process: the built package, on a clock that the harness steps.
import { type BrokerOptions, type Clock, openBroker } from "../../src/index.js";
import { JWT_SECRET } from "../tokens.js";
import type { Report } from "../world/server-process.js";
import type { PlantName } from "./plant-names.js";
import { PLANTS } from "./plants.js";

export interface Orders {
  options: BrokerOptions;
  clockOffsetMs: number;
  plant: PlantName[] | undefined;
}

const orders: Orders = JSON.parse(process.argv[2] as string);
const tell = (report: Report): unknown => process.send?.(report);

let { clockOffsetMs } = orders;
process.on("message", (offsetMs: number) => {
  clockOffsetMs = offsetMs;
});
const clock: Clock = {
  now: () => Date.now() + clockOffsetMs,
  after(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

for (const name of orders.plant ?? []) PLANTS[name]();
const broker = await openBroker({
  ...orders.options,
  clock,
  // Text is a notice, such as that of an outage.
  report: (error) => typeof error === "string" || tell({ fault: (error as Error).stack ?? String(error) }),
});
const { url, zeromq } = await broker.listen({ port: 0, zeromq: "tcp://127.0.0.1:0", jwtSecret: JWT_SECRET });
process.once("SIGTERM", () => broker.close().then(() => process.exit(0)));
tell({ port: Number(new URL(url).port), zeromqPort: Number(new URL(zeromq as string).port) });
