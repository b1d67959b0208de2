import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { orders, TOPIC } from "../load/events.js";
import { offer } from "../load/offering.js";
import type { ConnectionPool } from "../load/pool.js";
import { publishBatch } from "../load/publishing.js";
import { residentBytes } from "../servers/usage.js";
import type { PreloadedNode } from "./preloaded.js";
import { type Finding, type Trial, withBroker } from "./trial.js";

const SECONDS = 27;
const BATCHES_PER_SECOND = 100;
const LOOK_EVERY_MS = 250;
const EXPIRE = 'mutation { putPolicy(input: { pattern: ">", maxAge: "3s" }) { pattern } }';
/** On a busy machine, the reader may fall further behind than messages are kept. */
const READ =
  "subscription ($topics: [String!]!) { messages(topics: $topics, onGap: SKIP) { id topic payload createdAt } }";
/** Something that grew steadily from nothing would reach 1.5. */
const MAX_RATIO = 1.15;

type Sizes = Record<"file" | "WAL" | "memory", number>;

export const steady: Trial = {
  name: "steady",
  description: `peak sizes in the last third of ${SECONDS} s of publishing, reading and expiry, against the second third`,
  async run(options) {
    const findings: Finding[] = [];
    const empty = { prefix: "", topics: 0, messages: 0 };
    for (const rate of [10_000, 1000]) {
      findings.push(...(await withBroker(`steady-${rate}`, empty, options, (pool, node) => measure(pool, node, rate))));
    }
    return findings;
  },
};

async function measure(pool: ConnectionPool, node: PreloadedNode, perSecond: number): Promise<Finding[]> {
  const publisher = await pool.connect();
  await publisher.request(EXPIRE, "{}");
  (await pool.connect()).subscribe({ topics: [TOPIC] }, () => {}, { query: READ });
  const endAt = performance.now() + SECONDS * 1000;
  const hasTime = (): boolean => performance.now() < endAt;
  const publishing = offer(BATCHES_PER_SECOND, hasTime, () =>
    publishBatch(publisher, Array.from({ length: perSecond / BATCHES_PER_SECOND }, orders)),
  );
  const looks: Sizes[] = [];
  for (; hasTime(); await sleep(LOOK_EVERY_MS)) looks.push(await sizesOf(node));
  await publishing;

  return (["file", "WAL", "memory"] as const).map((part) => {
    const peakOfThird = (nth: number): number => {
      const third = looks.slice(((nth - 1) * looks.length) / 3, (nth * looks.length) / 3);
      return Math.max(...third.map((sizes) => sizes[part])) / 2 ** 20;
    };
    const name = `${part}, ${perSecond.toLocaleString("en-US")} a second`;
    return { name, unit: "MiB", value: peakOfThird(3), reference: peakOfThird(2), maxRatio: MAX_RATIO };
  });
}

async function sizesOf({ path, pid }: PreloadedNode): Promise<Sizes> {
  const [file, wal, memory] = await Promise.all([stat(path), stat(`${path}-wal`), residentBytes(pid)]);
  return { file: file.size, WAL: wal.size, memory };
}
