import { setMaxListeners } from "node:events";
import { inspect } from "node:util";
import { type Client, createClient } from "tailwater/client";
import { type Group, seen } from "./actors/actor.js";
import { IMPATIENT } from "./actors/connections.js";
import { makeGroups } from "./actors/groups.js";
import { Shares } from "./actors/shares.js";
import { Backlog } from "./backlog.js";
import { faultsFor } from "./faults.js";
import { Recorder, type Seen } from "./history.js";
import { Progress, until } from "./progress.js";
import { Random } from "./random.js";
import { inflictFaults } from "./schedule.js";
import { tokenFor } from "./tokens.js";
import { ALL, POLICIES, REPEATING, TRIALS } from "./topics.js";
import { World, type WorldOptions } from "./world/world.js";

export interface RunOptions extends WorldOptions {
  seed: number;
  kills: number;
  faultCount?: number;
  seconds?: number;
  killsOnly?: boolean;
  load?: number;
  historyPath: string;
}

const ADMIN_TIMEOUT_MS = 60_000;

/** Records one run to `historyPath`. It judges nothing: even a stall is only an entry in the history. */
export async function run(options: RunOptions): Promise<void> {
  const { seed, store } = options;
  const progress = new Progress();
  const shares = new Shares();
  const backlogs = new Map<string, Backlog>();
  const losesWrites = options.standby === "async";
  const recorder = new Recorder(options.historyPath, (entry) => {
    if (entry.type === "consumer") backlogs.set(entry.consumer, new Backlog(entry));
    for (const watcher of [progress, shares, ...backlogs.values()]) watcher.watch(entry);
  });
  const { record } = recorder;
  const complain = (text: string): void => record({ type: "problem", text });
  const random = new Random(seed, store);
  const faults = faultsFor(options);
  const groups = makeGroups({ ...options, losesWrites });
  const world = new World();
  const over = new AbortController();
  setMaxListeners(0, over.signal);
  let admin: Client | undefined;
  try {
    record({ type: "run", seed, store, losesWrites, plannedFaults: Object.keys(faults) });
    await world.start(options, complain);
    const token = await tokenFor("application", { subscribe: ALL });
    if (groups.some(({ reaches }) => reaches === "application"))
      await world.startApplication({ ...IMPATIENT, token }, random, complain);
    const adminUrl = await world.addClientLink(random.fork("admin"));
    admin = createClient({ url: adminUrl, token: await tokenFor("admin", { admin: true }) });
    for (const policy of POLICIES) await admin.putPolicy(policy, inTime());
    const asAdmin = { client: admin, record, inTime };
    for (const group of groups) await group.setUp?.(asAdmin);

    const shared = {
      record,
      signal: over.signal,
      latestClock: () => world.latestClock(),
      backlogOf: (consumer: string) => backlogs.get(consumer)?.size ?? 0,
      nextKeptMessage: () => progress.nextKeptMessage(),
    };
    for (const { actors, grants, user, reaches } of groups) {
      for (const [name, act] of Object.entries(actors)) {
        const url = await world.addClientLink(random.fork(`${name}'s link`), serversOf(world, reaches));
        act({ name, url, token: await tokenFor(user ?? name, grants), random: random.fork(name), ...shared })
          .then(() => complain(`${name} ended.`))
          .catch((error: unknown) => complain(`${name} failed: ${inspect(error, { depth: 4 })}`));
      }
    }
    await progress.readersPast(0);
    await inflictFaults(world, { ...options, faults, random, record, progress });

    await Promise.all([shares.done(), ...groups.map((it) => it.finish?.(asAdmin))]);
    // The publishers go on, so that a reader who has missed something shows it by getting what comes after.
    const throughId = progress.highestId;
    await Promise.all([progress.readersPast(throughId), consumersThrough(admin, [...backlogs.keys()], throughId)]);
    record({ type: "reading log" });
    record({ type: "end", throughId, log: await readLog(admin) });
  } catch (error) {
    complain((error as Error).message);
  } finally {
    recorder.close();
    over.abort();
    await Promise.all([admin?.close(), world.close()]);
  }
}

function serversOf({ nodes, apiProcesses }: World, reaches: Group["reaches"]): readonly { port?: number }[] {
  if (reaches !== "ZeroMQ") return reaches === "application" ? apiProcesses : nodes;
  return nodes.map((node) => ({
    get port() {
      return node.port && node.zeromqPort;
    },
  }));
}

function inTime(): { signal: AbortSignal } {
  return { signal: AbortSignal.timeout(ADMIN_TIMEOUT_MS) };
}

function consumersThrough(admin: Client, names: string[], id: number): Promise<void> {
  return until(async () => {
    const consumers = await Promise.all(names.map((name) => admin.consumer(name, inTime())));
    return names.filter((_, index) => Number(consumers[index]?.lastMessageId ?? 0) < id);
  });
}

async function readLog(admin: Client): Promise<Seen[]> {
  const log: Seen[] = [];
  const onGap = (): void => undefined;
  for await (const page of admin.pages(">", { lastMessageId: "0", limit: 1000, onGap, ...inTime() })) {
    log.push(...page.messages.filter(({ topic }) => topic !== REPEATING && !topic.startsWith(TRIALS)).map(seen));
    if (!page.hasMore) return log;
  }
  throw new Error("The log could not be read at the end.");
}
