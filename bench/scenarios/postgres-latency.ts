import { setTimeout as sleep } from "node:timers/promises";
import { TOPIC } from "../load/events.js";
import { publishOne } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { tailwaterOnPostgres } from "../servers/tailwater.js";
import { yogaOnPostgres } from "../servers/yoga.js";

const OFFERED_PER_SECOND = 200;

function latency(order: "rising" | "any"): Workload {
  return {
    name: "latency",
    unit: "messages",
    async prepare(pool) {
      // The pool gives each connection to the next node.
      const publisher = await pool.connect();
      const subscriber = await pool.connect();
      const arrivedAt = new Map<number, number>();
      let onArrival = (): void => {};
      const noteArrival = (id: number): void => {
        arrivedAt.set(id, performance.now());
        onArrival();
      };
      subscriber.subscribe({ topics: [TOPIC] }, noteArrival, order);
      // Nothing else says that a subscription has started.
      while (arrivedAt.size === 0) await Promise.all([publishOne(publisher), sleep(20)]);

      return async (hasTime) => {
        arrivedAt.clear();
        const publishes: Promise<{ id: number; sentAt: number }>[] = [];
        // No publish waits for an earlier one, or a stall would hide the delays that it causes.
        for (let dueAt = performance.now(); hasTime(); dueAt += 1000 / OFFERED_PER_SECOND) {
          if (dueAt > performance.now()) await sleep(dueAt - performance.now());
          const sentAt = performance.now();
          publishes.push(publishOne(publisher).then((id) => ({ id, sentAt })));
        }
        const latenciesMs: number[] = [];
        for (const { id, sentAt } of await Promise.all(publishes)) {
          while (!arrivedAt.has(id)) {
            await new Promise<void>((resolve) => {
              onArrival = resolve;
            });
          }
          latenciesMs.push((arrivedAt.get(id) as number) - sentAt);
        }
        return { latenciesMs };
      };
    },
  };
}

export const postgresLatency: Scenario = {
  name: "postgres-latency",
  description: `from a publish on one node to its delivery on another, at ${OFFERED_PER_SECOND} a second`,
  subject: { server: tailwaterOnPostgres(2), workload: latency("rising") },
  reference: { server: yogaOnPostgres(2), workload: latency("any") },
};
