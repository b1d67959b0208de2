import { setTimeout as sleep } from "node:timers/promises";
import type { Entry } from "./history.js";
import type { Progress } from "./progress.js";
import type { Random } from "./random.js";
import type { BrokerNode } from "./world/broker-node.js";
import type { Link } from "./world/link.js";
import type { Postgres } from "./world/postgres.js";
import type { Replication } from "./world/replication.js";
import type { World, WorldOptions } from "./world/world.js";

/** Calls `note` as it strikes, and resolves once it has been undone. */
export type Fault = (world: World, random: Random, note: Note, run: Run) => Promise<unknown>;
type Run = { record(entry: Entry): void; progress: Progress };
type Note = (detail?: string) => void;

export const KILL = "kill broker";

/** `killsOnly` leaves the kills of brokers and API processes, and the faults that were asked for by name. */
export function faultsFor({
  store,
  killsOnly,
  powerCuts,
  standby,
}: WorldOptions & { killsOnly?: boolean }): Record<string, Fault> {
  const isOnPostgres = store === "postgres";
  return {
    [KILL]: restartBroker("SIGKILL"),
    // A run that loses writes has no application.
    ...(standby !== "async" && {
      "kill API process": restartApplication("SIGKILL"),
      ...(!killsOnly && { "restart API process": restartApplication("SIGTERM") }),
    }),
    ...(!killsOnly && { ...ON_ANY_STORE, ...(isOnPostgres && ON_POSTGRES) }),
    ...(powerCuts && { "cut power": isOnPostgres ? cutPostgresPower : cutSqlitePower }),
    ...(standby && { "promote standby": promoteStandby }),
  };
}

const ON_ANY_STORE: Record<string, Fault> = {
  "restart broker": restartBroker("SIGTERM"),
  "pause broker": (world, random, note) => {
    const node = random.pick(world.nodes);
    return node.pause(someTime(random), () => note(node.name));
  },
  ...linkFaults("client links", (world) => world.clientLinks),
  "step clock forward": async (world, random, note) => {
    const stepMs = someStep(random);
    note(`${stepMs} ms`);
    world.stepClocksForward(stepMs);
  },
  "step clock back": async (world, random, note) => {
    const [node, stepMs] = [random.pick(world.nodes), someStep(random)];
    note(`${node.name}, ${stepMs} ms`);
    const putRight = world.stepClockBack(node, stepMs);
    await sleep(someTime(random));
    putRight();
  },
};

const ON_POSTGRES: Record<string, Fault> = {
  "kill Postgres": restartPostgres("SIGKILL"),
  "restart Postgres": restartPostgres("SIGINT"),
  "pause Postgres": ({ postgres }, random, note) => {
    note();
    return (postgres as Postgres).pause(someTime(random));
  },
  ...linkFaults("database links", (world) => world.databaseLinks),
};

function restartBroker(signal: "SIGKILL" | "SIGTERM"): Fault {
  return (world, random, note) => {
    const node = random.pick(world.nodes);
    return node.restart(signal, () => note(node.name));
  };
}

/** One after the other, so that each of the application's clients loses its process, and finds another up. */
function restartApplication(signal: "SIGKILL" | "SIGTERM"): Fault {
  return async (world, random, note) => {
    for (const api of random.shuffle(world.apiProcesses)) await api.restart(signal, () => note(api.name));
  };
}

function restartPostgres(signal: "SIGKILL" | "SIGINT"): Fault {
  return async ({ postgres }, _random, note) => {
    note();
    await postgres?.stop(signal);
    await postgres?.start();
  };
}

const cutSqlitePower: Fault = ({ nodes, disk }, _random, note) =>
  (nodes[0] as BrokerNode).restart("SIGKILL", note, () => disk?.cutPower());

const cutPostgresPower: Fault = (world, random, note) => {
  const postgres = world.postgres as Postgres;
  return withOrWithoutBrokers(world, random, note, postgres.stop("SIGKILL"), async () => {
    await postgres.disk?.cutPower();
    await postgres.start();
  });
};

const promoteStandby: Fault = async (world, random, note, { record, progress }) => {
  const replication = world.replication as Replication;
  // Without its standby, a synchronous primary confirms nothing.
  await replication.losePrimary(
    Promise.all([sleep(someTime(random)), replication.kind === "async" && progress.nextKeptMessage()]),
  );
  // Ids count microseconds, so no broker has given a higher one.
  const lostBefore = world.latestClock() * 1000;
  await withOrWithoutBrokers(world, random, note, undefined, () =>
    replication.promote((headId) => record({ type: "promoted", headId, lostBefore })),
  );
  if (replication.kind === "async") await progress.consumersToldOf(lostBefore);
};

/** Half the time, all brokers die with their database, so that none is left that knows how far the log had got. */
async function withOrWithoutBrokers(
  world: World,
  random: Random,
  note: Note,
  death: unknown,
  repair: () => Promise<void>,
): Promise<void> {
  const dying = random.oneIn(2) ? world.nodes : [];
  note(dying.length > 0 ? "with the brokers" : undefined);
  const repaired = Promise.resolve(death).then(repair);
  await Promise.all([
    repaired,
    ...dying.map((node) =>
      node.restart(
        "SIGKILL",
        () => undefined,
        () => repaired,
      ),
    ),
  ]);
}

function linkFaults(name: string, linksOf: (world: World) => Link[]): Record<string, Fault> {
  const onSome =
    (strike: (link: Link, random: Random) => unknown): Fault =>
    (world, random, note) => {
      const links = random.shuffle(linksOf(world)).slice(0, random.between(1, linksOf(world).length));
      note(`${links.length} of them`);
      return Promise.all(links.map((link) => strike(link, random)));
    };
  return {
    [`cut ${name}`]: onSome((link) => link.cut()),
    [`delay ${name}`]: onSome((link, random) => link.delay(random.pick([20, 200, 2000]), someTime(random))),
    [`blackhole ${name}`]: onSome((link, random) => link.blackhole(sleep(someTime(random)))),
  };
}

/** Now and then longer than a lease and the brokers' and clients' timeouts. */
function someTime(random: Random): number {
  return random.oneIn(4) ? random.between(1500, 3000) : random.between(50, 700);
}

function someStep(random: Random): number {
  return random.between(1, random.pick([1000, 10_000, 600_000]));
}
