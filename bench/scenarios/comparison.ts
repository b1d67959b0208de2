import { githubEvents, orders } from "../load/events.js";
import type { Entrant, Scenario, Target, Workload } from "../scenario.js";
import { mercurius, yoga } from "../servers/baselines.js";
import { ownSchemaInMemory, ownSchemaOnTailwater } from "../servers/own-schema/servers.js";
import { bareSqlite, jetStream, redis } from "../servers/peers.js";
import type { Server } from "../servers/server.js";
import { tailwater } from "../servers/tailwater.js";
import { idling, MISSED_MESSAGES, reconnecting } from "../workloads/crowds.js";
import { fanningOut, timedDeliveries } from "../workloads/live.js";
import { batchPublishes, singlePublishes } from "../workloads/publishing.js";
import { consuming, PULL_LIMIT, replaying, WORKERS } from "../workloads/reading.js";

export const FULL_SIZES = {
  subscribers: 500,
  timedSubscribers: 100,
  /** Both are long enough that a replay reads the store, not only what a broker keeps in memory. */
  logLength: 200_000,
  githubLogLength: 10_000,
  consumedPerPass: 40_000,
  revocations: 50_000,
  large: { repeats: 5, messages: 500 },
  litestream: { losses: 3, seconds: 2, mebibytes: [50, 500] },
  crowd: { subscribers: 10_000, settleMs: 1000, watchMs: 13_000 },
  schedules: { pending: 1_000_000, dueAtOnce: 100_000, seconds: 10 },
  /** `scale` multiplies the sizes in `bench/costs`. */
  costs: { scale: 1, samples: 15 },
};

export type Sizes = typeof FULL_SIZES;

/** Enough to show that everything runs and counts right. */
export const TINY_SIZES: Sizes = {
  subscribers: 5,
  timedSubscribers: 3,
  logLength: 2500,
  githubLogLength: 300,
  consumedPerPass: 950,
  revocations: 200,
  large: { repeats: 1, messages: 10 },
  litestream: { losses: 1, seconds: 2, mebibytes: [20] },
  crowd: { subscribers: 20, settleMs: 100, watchMs: 100 },
  schedules: { pending: 10_000, dueAtOnce: 2000, seconds: 1 },
  costs: { scale: 0.01, samples: 1 },
};

const LIVE = [tailwater, yoga, mercurius, jetStream, redis];
const DURABLE = [tailwater, jetStream, redis];
const AHEAD_OF_JETSTREAM: Target = { figure: "perSecond", bound: "above", value: 1, times: jetStream.name };

export function comparison(sizes: Sizes): Scenario[] {
  const { subscribers, timedSubscribers, consumedPerPass, crowd } = sizes;
  const fanOut = fanningOut(orders, { subscribers, inFlight: 64 });
  const crowdSize = crowd.subscribers.toLocaleString("en-US");
  return [
    rate("fanout", `Deliveries to ${subscribers} subscribers`, on(LIVE, fanOut), [
      atLeast(40, yoga),
      AHEAD_OF_JETSTREAM,
      atLeast(1, redis),
    ]),
    rate("publish", "Single publishes, 64 in flight", on([...LIVE, bareSqlite], singlePublishes(orders, 64)), [
      atLeast(2, yoga),
      atLeast(1, redis),
    ]),
    rate(
      "batch",
      "Publishes in batches of 100",
      on([...LIVE, bareSqlite], batchPublishes(orders, { size: 100, inFlight: 8 })),
      [atLeast(0.45, bareSqlite)],
    ),
    rate(
      "replay",
      "Replay to one reader",
      [
        ...on([...DURABLE, bareSqlite], replaying(orders, sizes.logLength)),
        { server: yoga, workload: fanOut, note: "live deliveries" },
      ],
      [atLeast(12, yoga), atLeast(1.3, jetStream)],
    ),
    rate(
      "consume",
      `Consume and ack, ${WORKERS} workers, pulls of ${PULL_LIMIT}`,
      on(DURABLE, consuming({ perPass: consumedPerPass, logLength: consumedPerPass })),
      [AHEAD_OF_JETSTREAM],
    ),
    {
      name: "latency",
      title: `Publish to delivery, ${timedSubscribers} subscribers at 100 a second`,
      figures: ["p99Ms", "p50Ms"],
      entrants: on(LIVE, timedDeliveries({ subscribers: timedSubscribers, perSecond: 100 })),
      targets: [{ figure: "p99Ms", bound: "at most", value: 1, times: yoga.name }],
    },
    {
      name: "idle",
      title: `${crowdSize} idle subscribers`,
      figures: ["residentKB", "heapKB", "serverCpuShare"],
      entrants: on([tailwater, yoga], idling(crowd)),
      targets: [
        { figure: "residentKB", bound: "under", value: 20 },
        { figure: "heapKB", bound: "under", value: 20 },
        { figure: "serverCpuShare", bound: "under", value: 0.05 },
      ],
    },
    {
      name: "reconnect",
      title: `${crowdSize} reconnecting at once, ${MISSED_MESSAGES} messages behind`,
      figures: ["seconds", "lost"],
      entrants: on([tailwater, yoga], reconnecting(crowd)),
      targets: [
        { figure: "lost", bound: "at most", value: 0 },
        { figure: "seconds", bound: "at most", value: 2, times: yoga.name },
      ],
    },
    rate(
      "filters",
      `Deliveries to ${subscribers} subscribers with their own filters`,
      on([tailwater, yoga, mercurius], fanningOut(orders, { subscribers, inFlight: 64, ownFilters: true })),
      [atLeast(25, yoga)],
    ),
    rate(
      "own-schema",
      `Deliveries to ${subscribers} subscribers of an application's own schema`,
      on([ownSchemaOnTailwater, ownSchemaInMemory], fanOut),
      [atLeast(0.9, ownSchemaInMemory)],
    ),
    rate(
      "github-publish",
      "GitHub events: single publishes, 64 in flight",
      on([...LIVE, bareSqlite], singlePublishes(githubEvents, 64)),
      [atLeast(0.8, redis)],
    ),
    rate(
      "github-fanout",
      `GitHub events: deliveries to ${subscribers} subscribers`,
      on(LIVE, fanningOut(githubEvents, { subscribers, inFlight: 8 })),
    ),
    rate(
      "github-replay",
      "GitHub events: replay to one reader",
      on([...DURABLE, bareSqlite], replaying(githubEvents, sizes.githubLogLength)),
    ),
  ];
}

export function backlog({ consumedPerPass: perPass }: Sizes): Scenario {
  const from = (name: string, logLength: number): Entrant => ({
    server: { ...tailwater, name, label: name },
    workload: consuming({ perPass, logLength }),
  });
  const [long, short] = [from("long-backlog", perPass * 10), from("short-backlog", perPass)];
  // The cost of a message should not depend on the backlog at all; the margin is for noise.
  return rate(
    "backlog",
    "Consume and ack from a backlog ten times as long",
    [long, short],
    [atLeast(0.8, short.server)],
  );
}

export function rate(name: string, title: string, entrants: Entrant[], targets: Target[] = []): Scenario {
  return { name, title, figures: ["perSecond"], entrants, targets };
}

export function on(servers: Server[], workload: Workload): Entrant[] {
  return servers.map((server) => ({ server, workload }));
}

export function atLeast(value: number, { name }: Server): Target {
  return { figure: "perSecond", bound: "at least", value, times: name };
}
