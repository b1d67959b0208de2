import type { Connection } from "../load/connection.js";
import { nextInputJson } from "../load/events.js";
import { keepInFlight } from "../load/parallel.js";
import { publishOne } from "../load/publishing.js";
import type { Scenario, Workload } from "../scenario.js";
import { atLeast, rate } from "../scenarios/comparison.js";
import { type Preload, preloadedServer, topicName } from "./preloaded.js";

const READ = "query ($topics: [String!]!) { history(topics: $topics, limit: 3) { messages { id payload } } }";
const PAGES = `subscription ($topics: [String!]!, $lastMessageId: ID) {
  pages(topics: $topics, lastMessageId: $lastMessageId) { messages { id payload } }
}`;
const IN_FLIGHT = 64;
/** How far an old position is from the start of the log, and a recent one from its end. */
const MARGIN = 1000;
/** The cost should not depend on the size at all; the margin is for noise and for deeper indexes. */
const TARGET_RATIO = 0.7;

type Page = { messages: { id: string }[] };

function size(name: string, preload: Preload) {
  return { preload, server: preloadedServer(name, preload) };
}

type Sizes = Record<"large" | "small", ReturnType<typeof size>>;

/** With as many messages in both, so that only the number of topics differs. */
const TOPICS: Sizes = {
  large: size("100k-topics", { prefix: "invocation", topics: 100_000, messages: 300_000 }),
  small: size("10k-topics", { prefix: "invocation", topics: 10_000, messages: 300_000 }),
};
const LOGS: Sizes = {
  large: size("5m-log", { prefix: "orders", topics: 100, messages: 5_000_000 }),
  small: size("500k-log", { prefix: "orders", topics: 100, messages: 500_000 }),
};

export const sizeScenarios: Scenario[] = [
  compare("topics-publish", `Single publishes to each topic in turn, ${IN_FLIGHT} in flight`, TOPICS, publishing),
  compare("topics-read", "History of each topic in turn, one read at a time", TOPICS, reading),
  compare("topics-wildcard", "A subscription to all the topics, up to its first messages", TOPICS, wildcard),
  compare("resume-old", "Resuming near the start of the log, up to the first messages", LOGS, () => resuming("old")),
  compare("resume-recent", "Resuming near the end of the log, up to the first messages", LOGS, () =>
    resuming("recent"),
  ),
];

function compare(name: string, title: string, sizes: Sizes, workload: (preload: Preload) => Workload): Scenario {
  const on = ({ server, preload }: Sizes["large"]) => ({ server, workload: workload(preload) });
  return rate(name, title, [on(sizes.large), on(sizes.small)], [atLeast(TARGET_RATIO, sizes.small.server)]);
}

function publishing(preload: Preload): Workload {
  return {
    async prepare(pool) {
      const connection = await pool.connect();
      let turn = 0;
      const publish = () => publishOne(connection, nextInputJson(topicName(preload, turn++)));
      return (hasTime) => keepInFlight(IN_FLIGHT, hasTime, publish);
    },
  };
}

function reading(preload: Preload): Workload {
  return {
    async prepare(pool) {
      const connection = await pool.connect();
      let turn = 0;
      return (hasTime) =>
        keepInFlight(1, hasTime, async () => {
          const variables = JSON.stringify({ topics: [topicName(preload, turn++)] });
          const { history } = await connection.request<{ history: Page }>(READ, variables);
          if (history.messages.length !== 3) throw new Error(`A read gave ${history.messages.length} of 3 messages.`);
        });
    },
  };
}

function wildcard({ prefix }: Preload): Workload {
  return {
    async prepare(pool) {
      const connection = await pool.connect();
      const firstId = await endOfLog(connection, "old");
      return (hasTime) => keepInFlight(1, hasTime, () => start(connection, `${prefix}.*`, 0, firstId));
    },
  };
}

function resuming(end: "old" | "recent"): Workload {
  return {
    async prepare(pool) {
      const connection = await pool.connect();
      const position = (await endOfLog(connection, end)) + (end === "old" ? MARGIN : -MARGIN);
      return (hasTime) => keepInFlight(1, hasTime, () => start(connection, "orders.>", position, position + 1));
    },
  };
}

async function endOfLog(connection: Connection, end: "old" | "recent"): Promise<number> {
  const query = `{ history(topics: [">"], limit: 1, newestFirst: ${end === "recent"}) { messages { id } } }`;
  return Number((await connection.request<{ history: Page }>(query, "{}")).history.messages[0]?.id);
}

async function start(connection: Connection, pattern: string, after: number, expectedId: number): Promise<void> {
  const variables = JSON.stringify({ topics: [pattern], lastMessageId: String(after) });
  const id = (await connection.firstResult<{ pages: Page }>(PAGES, variables)).pages.messages[0]?.id;
  if (Number(id) !== expectedId) throw new Error(`A subscription began with ${id}, and not with ${expectedId}.`);
}
