import { setTimeout as sleep } from "node:timers/promises";
import { ALL, BRIEF, KEPT } from "../topics.js";
import { type Actor, repeat, type Stage } from "./actor.js";
import { type Answer, type Call, dataOf, ourClient, overHttp, overSocket, post, stockClient } from "./connections.js";
import { CONSUMERS } from "./workers.js";

const KEYS = [..."abcdefghijklmnop"];
export const PUBLISH_BATCH = "mutation ($inputs: [PublishInput!]!) { publishBatch(inputs: $inputs) { id } }";
const MAX_UNANSWERED = 12;
const LARGE_BACKLOG = 60;

export const PUBLISHERS: Record<string, Actor> = {
  "client publisher": pipelined,
  "HTTP publisher with keys": (stage) => withKeys(stage, overHttp(stage)),
  "graphql-ws publisher with keys": (stage) => withKeys(stage, overSocket(stockClient(stage))),
  "graphql-ws publisher without keys": resending,
  "HTTP publisher without keys": withoutKeys,
};

/** Our client, which keeps the order of calls that are not awaited. */
function pipelined(stage: Stage): Promise<unknown> {
  const client = ourClient(stage);
  const publish = recording(stage, { keepsCallOrder: true });
  let unanswered = 0;
  return new Promise((resolve, reject) => {
    repeat(stage, 150, async () => {
      for (let burst = stage.random.between(1, 2); burst > 0 && unanswered < MAX_UNANSWERED; burst--) {
        unanswered++;
        publish(1, async ([input]) => [await client.publish(input as Input)]).then(() => unanswered--, reject);
      }
    }).then(resolve, reject);
  });
}

function withKeys(stage: Stage, call: Call): Promise<void> {
  const publish = recording(stage, { keepsCallOrder: true });
  return repeat(stage, 300, () => publish(stage.random.between(1, 3), untilConfirmed(stage, call)));
}

/** Gives each message an idempotency key, and sends the batch until it is confirmed. */
export function untilConfirmed({ signal }: Stage, call: Call): Send {
  return async (plain) => {
    const inputs = plain.map((input) => ({ ...input, idempotencyKey: input.payload }));
    while (!signal.aborted) {
      const data = await call<{ publishBatch: Stored }>(PUBLISH_BATCH, { inputs });
      if (data !== undefined) return data.publishBatch;
      await sleep(200);
    }
    return undefined;
  };
}

/** Makes each call once. graphql-ws sends it again after a reconnect, and the broker must store it only once. */
function resending(stage: Stage): Promise<void> {
  const call = overSocket(stockClient(stage));
  const publish = recording(stage, { keepsCallOrder: false });
  return repeat(stage, 200, () =>
    publish(stage.random.between(1, 2), async (inputs) => {
      const data = await call<{ publishBatch: Stored }>(PUBLISH_BATCH, { inputs });
      return data?.publishBatch;
    }),
  );
}

/** Sends each message once, so one that is not confirmed may be stored late, or never. */
function withoutKeys(stage: Stage): Promise<void> {
  const publish = recording(stage, { keepsCallOrder: false });
  return repeat(stage, 200, () =>
    publish(1, async ([input]) => {
      const { topic, key, payload } = input as Input;
      const url = `${stage.url}/events?topic=${topic}&key=${key}`;
      const answer = await post<Answer<never> & { results?: Stored }>(url, payload, stage.token);
      return dataOf({ data: answer?.results, errors: answer?.errors });
    }),
  );
}

type Input = { topic: string; key: string; payload: string };
export type Stored = { id: string }[];
export type Send = (inputs: Input[]) => Promise<Stored | undefined>;
type Publish = (count: number, send: Send) => Promise<void>;

/** Gives a function that makes up the messages of one call, and records what becomes of them. */
export function recording(stage: Stage, promise: { keepsCallOrder: boolean }, pickTopic = usualTopic): Publish {
  const { name: publisher, random, record } = stage;
  record({ type: "publisher", publisher, ...promise });
  let made = 0;
  return async (count, send) => {
    const messages = Array.from({ length: count }, () => ({
      tag: `${publisher} ${++made}`,
      topic: pickTopic(stage),
      key: random.pick(KEYS),
    }));
    record({ type: "sent", publisher, messages });
    const stored = await send(messages.map(({ tag, topic, key }) => ({ topic, key, payload: tag })));
    if (stored === undefined) return;
    const confirmed = messages.map(({ tag }, index) => ({ tag, id: Number(stored[index]?.id) }));
    record({ type: "confirmed", publisher, messages: confirmed });
  };
}

/** Mostly one that no consumer reads while workers are behind, or a slow machine could never work the backlog off. */
function usualTopic({ random, backlogOf }: Stage): string {
  const areWorkersBehind = CONSUMERS.some(({ name }) => backlogOf(name) > LARGE_BACKLOG);
  return random.pick(areWorkersBehind && !random.oneIn(4) ? BRIEF : [...KEPT, ...ALL]);
}
