import { setTimeout as sleep } from "node:timers/promises";
import { orders } from "../load/events.js";
import { type Preload, type PreloadedNode, preloadedServer, startPreloaded } from "../scale/preloaded.js";
import type { Trial } from "../scale/trial.js";
import type { Scenario } from "../scenario.js";
import { atLeast, on, rate, type Sizes } from "../scenarios/comparison.js";
import { exactCpuMs, residentBytes } from "../servers/usage.js";
import { singlePublishes } from "../workloads/publishing.js";

const withSchedules = (schedules: number): Preload => ({ prefix: "", topics: 0, messages: 0, schedules });

export function publishingBeside({ pending }: Sizes["schedules"]): Scenario {
  const [full, empty] = [preloadedServer("pending", withSchedules(pending)), preloadedServer("none", withSchedules(0))];
  const title = `Single publishes, 64 in flight, beside ${pending.toLocaleString("en-US")} pending schedules`;
  return rate("schedules-publish", title, on([full, empty], singlePublishes(orders, 64)), [atLeast(0.9, empty)]);
}

export function idle({ pending, seconds }: Sizes["schedules"]): Trial {
  return {
    name: "schedules-idle",
    description: `an idle broker with ${pending.toLocaleString("en-US")} pending schedules, against one with none`,
    async run(options) {
      const nodes: PreloadedNode[] = [];
      try {
        for (const count of [pending, 0]) nodes.push(await startPreloaded(withSchedules(count), [], options));
        // Each broker has one burst of work up to about 90 s after its start, which would count for only one of them.
        await sleep(12 * seconds * 1000);
        const before = nodes.map(({ pid }) => exactCpuMs(pid));
        await sleep(3 * seconds * 1000);
        const cpuMs = nodes.map(({ pid }, index) => exactCpuMs(pid) - (before[index] as number));
        const memory = await Promise.all(nodes.map(async ({ pid }) => (await residentBytes(pid)) / 2 ** 20));
        // A few milliseconds of processor time differ by much from run to run.
        return [
          { name: `CPU in ${3 * seconds} s`, unit: "ms", ...pairOf(cpuMs), maxRatio: 2 },
          { name: "memory", unit: "MiB", ...pairOf(memory), maxRatio: 1.15 },
        ];
      } finally {
        await Promise.all(nodes.map((node) => node.stop()));
      }
    },
  };
}

function pairOf([value, reference]: number[]): { value: number; reference: number } {
  return { value: value as number, reference: reference as number };
}
