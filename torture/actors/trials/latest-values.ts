// One writer sets and removes keys on a compacted topic, and readers keep copies with `latestPerKey`.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../progress.js";
import { TRIALS } from "../../topics.js";
import { type Actor, type Group, repeat, type Stage } from "../actor.js";
import { ourClient, overHttp } from "../connections.js";
import { type Follow, overGraphQLWs, overSse } from "../stock-clients.js";
import { shortStage, Trials } from "./trials.js";

const TOPIC = `${TRIALS}latest`;
const KEYS = [..."abcdefghij"];
const MOST = 1000;
/** So few that a first read takes several pages, between which faults can strike. */
const LIMIT = 3;
const READ = `(topics: ["${TOPIC}"], latestPerKey: true, limit: ${LIMIT}, filter: $filter, lastMessageId: $after) {
  messages { key payload } removed { key } lastMessageId hasMore
}`;
const PAGES = `subscription ($filter: Filter, $after: ID) { page: pages${READ} }`;
const HISTORY = `query ($filter: Filter, $after: ID) { page: history${READ} }`;

interface Page {
  messages: { key: string | null; payload: unknown }[];
  removed: { key: string }[];
  lastMessageId: string;
  hasMore: boolean;
}
type Filter = { path: string; gte: number } | undefined;
type Read = (stage: Stage, filter: Filter, take: (page: Page) => void) => Promise<unknown>;

const READS: Record<string, Read> = {
  async client(stage, filter, take) {
    const options = { latestPerKey: true, limit: LIMIT, filter, signal: stage.signal };
    for await (const page of ourClient(stage).pages(TOPIC, options)) take(page);
  },
  "graphql-ws": following(overGraphQLWs),
  "graphql-sse": following(overSse),
  history(stage, filter, take) {
    let after: string | undefined;
    return repeat(stage, 250, async () => {
      const data = await overHttp(stage)<{ page: Page }>(HISTORY, { filter, after });
      if (data === undefined) return;
      take(data.page);
      after = data.page.lastMessageId;
    });
  },
};

function following(follow: Follow): Read {
  return (stage, filter, take) => {
    let after: string | undefined;
    return follow<{ page: Page }>(stage, {
      query: PAGES,
      variables: () => ({ filter, after }),
      take({ page }) {
        take(page);
        after = page.lastMessageId;
      },
    });
  };
}

export function latestValueTrials(): Group {
  const trials = new Trials("the latest values", { least: KEYS.length + 1, restMs: 300 });
  let lastId = 0;
  /** The position at which each reader's copy was last complete. */
  const completeAt = new Map<string, number>();

  const writer: Actor = (stage) => {
    const { random, record } = stage;
    const client = ourClient(stage);
    record({ type: "trials", of: "latest values" });
    return trials.run(stage, async (write, isLast) => {
      const key = random.pick(KEYS);
      // No filter passes the last by.
      const value = isLast ? MOST : write % 4 === 0 ? null : random.between(1, MOST);
      record({ type: "setting value", write, key, value });
      const { id } = await client.publish({ topic: TOPIC, key, payload: value === null ? null : { value } });
      record({ type: "value set", write, id: Number(id) });
      lastId = Number(id);
    });
  };

  /** It starts a new copy now and then, with a filter or with none. */
  const reader =
    (read: Read): Actor =>
    async (whole) => {
      const { name: reader, random, record } = whole;
      completeAt.set(reader, 0);
      while (!whole.signal.aborted) {
        const stage = shortStage(whole);
        const least = random.pick([0, MOST / 3]);
        record({ type: "new copy", reader, least });
        const reading = read(stage, least === 0 ? undefined : { path: "payload.value", gte: least }, (page) => {
          if (stage.signal.aborted) return;
          const { messages, removed, lastMessageId, hasMore } = page;
          const values = messages.map(({ key, payload }) => ({
            key: String(key),
            value: (payload as { value: number } | null)?.value ?? null,
          }));
          const position = Number.parseInt(lastMessageId, 10);
          record({ type: "values", reader, values, removed: removed.map(({ key }) => key), position, hasMore });
          if (!hasMore) completeAt.set(reader, position);
        });
        const hasEnded = await Promise.race([reading.then(() => true), sleep(random.between(3000, 15_000), false)]);
        if (hasEnded) return;
        stage.end();
      }
    };

  const readers = Object.entries(READS).map(([kind, read]) => [`latest values by ${kind}`, reader(read)]);
  return {
    grants: { append: [TOPIC], subscribe: [TOPIC] },
    setUp: ({ client, inTime }) => client.putPolicy({ pattern: TOPIC, compact: true }, inTime()),
    actors: { "writer of values": writer, ...Object.fromEntries(readers) },
    async finish() {
      await trials.finish();
      await until(() => [...completeAt].filter(([, position]) => position < lastId).map(([name]) => name));
    },
  };
}
