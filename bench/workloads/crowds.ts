import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { untilListening } from "../drivers/graphql.js";
import { driverFor } from "../drivers/index.js";
import { Audience } from "../load/audience.js";
import type { Connection } from "../load/connection.js";
import { orders, TOPIC } from "../load/events.js";
import { inWaves, pollUntil } from "../load/parallel.js";
import { publishOne } from "../load/publishing.js";
import { openFileLimit } from "../machine.js";
import type { Workload } from "../scenario.js";
import { residentBytes, startCpuMeter } from "../servers/usage.js";

export const MISSED_MESSAGES = 5;
const SPARE_FILES = 200;

export interface Crowd {
  subscribers: number;
  /** A pause in which a server is taken to have done all that it is going to. */
  settleMs: number;
  /** Longer than a heartbeat period, so that every socket is pinged. */
  watchMs: number;
}

export function idling({ subscribers, settleMs, watchMs }: Crowd): Workload {
  return {
    missing: missingFiles(subscribers),
    needsFreshServer: true,
    runsPerSample: 3,
    async prepare(pool) {
      const { pid, heapBytes } = pool.server;
      if (!pid || !heapBytes) throw new Error("Only a Node server's memory can be measured.");
      const memory = async () => ({ heap: await heapBytes(), resident: await residentBytes(pid) });
      const before = await memory();
      const audience = await Audience.gather(driverFor(pool), subscribers);
      return async () => {
        await sleep(settleMs);
        const readCpu = startCpuMeter(pid);
        await sleep(watchMs);
        const serverCpuShare = readCpu()?.share;
        const after = await memory();
        // They count only if all of them were still subscribed.
        await audience.broadcast(orders());
        return {
          serverCpuShare,
          residentKB: (after.resident - before.resident) / subscribers / 1000,
          heapKB: (after.heap - before.heap) / subscribers / 1000,
        };
      };
    },
  };
}

/** Each comes back as the stock client does: as the same user, with the same operation id and variables. */
export function reconnecting({ subscribers, settleMs }: Crowd): Workload {
  return {
    missing: missingFiles(subscribers),
    needsFreshServer: true,
    async prepare(pool) {
      const publisher = await pool.connect();
      const members = Array.from({ length: subscribers }, (_, index) => ({
        user: `member-${index}`,
        operationId: randomUUID(),
        lastId: 0,
      }));
      let received = 0;
      let lastArrivalAt = 0;

      async function join(member: (typeof members)[number]): Promise<Connection> {
        const connection = await pool.connect(member.user);
        const onMessage = (id: number): void => {
          // What was not confirmed before the cut may come again.
          if (id <= member.lastId) return;
          member.lastId = id;
          received++;
          lastArrivalAt = performance.now();
        };
        connection.subscribe({ topics: [TOPIC] }, onMessage, { operationId: member.operationId });
        return connection;
      }

      async function reachAll(): Promise<void> {
        const id = await publishOne(publisher);
        await pollUntil(() => members.every(({ lastId }) => lastId === id));
      }

      const connections: Connection[] = [];
      await inWaves(members, async (member) => connections.push(await join(member)));
      await untilListening(publisher, subscribers);
      await reachAll();
      for (const connection of connections) connection.cut();
      await untilListening(publisher, 0);
      for (let count = 0; count < MISSED_MESSAGES; count++) await publishOne(publisher);
      await sleep(settleMs);

      return async () => {
        const owed = subscribers * MISSED_MESSAGES;
        received = 0;
        const readCpu = startCpuMeter(pool.server.pid);
        const loadBefore = process.cpuUsage();
        const startAt = performance.now();
        await Promise.all(members.map(join));
        await untilListening(publisher, subscribers);
        const acceptedAt = performance.now();
        const doneAt = (): number => Math.max(acceptedAt, lastArrivalAt);
        await pollUntil(() => received === owed || performance.now() > doneAt() + settleMs);
        const elapsedMs = doneAt() - startAt;
        const cpu = readCpu();
        const { user, system } = process.cpuUsage(loadBefore);
        const caughtUp = received;
        // Messages come in order, so whatever has not come before this one is lost.
        await reachAll();
        const late = received - subscribers - caughtUp;
        return {
          seconds: (late > 0 ? doneAt() - startAt : elapsedMs) / 1000,
          lost: owed - caughtUp - late,
          serverCpuMicros: cpu && cpu.micros / subscribers,
          loadCpuShare: (user + system) / 1000 / elapsedMs,
        };
      };
    },
  };
}

function missingFiles(subscribers: number): string | undefined {
  const needed = subscribers + SPARE_FILES;
  const limit = openFileLimit();
  return limit < needed ? `a limit of ${needed} open files (ulimit -Hn is ${limit})` : undefined;
}
