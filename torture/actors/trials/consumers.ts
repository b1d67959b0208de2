// Seeks and dead letters. Each trial has a new consumer, so a call that takes effect late cannot disturb the next.
import { setTimeout as sleep } from "node:timers/promises";
import { parseReceipts } from "../../../src/model/consumers/receipt.js";
import { TRIALS } from "../../topics.js";
import type { Group, Stage } from "../actor.js";
import { type Answer, dataOf, post, TIMEOUT_MS } from "../connections.js";
import { type DeadLetterTrial, directionOf, type Job, type SeekTrial } from "./entries.js";
import { insist, Trials } from "./trials.js";

const TOPIC = `${TRIALS}jobs`;
const JOBS = 8;
const PUT = `mutation ($name: String!, $maxAttempts: Int) {
  putConsumer(input: {
    name: $name, topics: ["${TOPIC}"], lastMessageId: "0", maxAttempts: $maxAttempts, ackTimeout: 1000, backoff: [20]
  }) { name }
}`;
const PULL = `mutation ($name: String!, $limit: Int) {
  pull(consumer: $name, limit: $limit) { deliveries { receipt attempt leaseEndsAt message { id } } }
}`;
const STATE = `query ($name: String!) {
  consumer(name: $name) { lastMessageId deadLetters { attempts message { id } } }
}`;
const SEEK = "mutation ($name: String!, $id: ID) { seekConsumer(name: $name, lastMessageId: $id) { name } }";
const REDRIVE = "mutation ($name: String!) { redrive(consumer: $name) }";
const DELETE = "mutation ($name: String!) { deleteConsumer(name: $name) }";

type Delivery = { receipt: string; attempt: number; leaseEndsAt: string; message: { id: string } };
type State = { lastMessageId: string; deadLetters: { attempts: number; message: { id: string } }[] };

export function consumerTrials(): Group {
  const directions = new Set<string>();
  const seeks = new Trials("the seeks", { least: 3, restMs: 1500, isEnough: () => directions.size === 2 });
  const deadLetters = new Trials("the dead letters", { least: 1, restMs: 1000 });
  let ids: number[] = [];
  return {
    grants: { consume: ["trial.*"], subscribe: [TOPIC] },
    async setUp({ client, inTime }) {
      const inputs = Array.from({ length: JOBS }, (_, index) => ({ topic: TOPIC, key: String(index % 3) }));
      ids = (await client.publishBatch(inputs, inTime())).map(({ id }) => Number(id));
    },
    actors: {
      seeker(stage) {
        stage.record({ type: "trials", of: "seeks" });
        return seeks.run(stage, async (number, isLast) => {
          const trial = await trySeek(new Worker(stage, `trial.seek-${number}`, ids), number, number <= 3 || isLast);
          directions.add(directionOf(trial));
          stage.record({ type: "seek trial", ...trial });
        });
      },
      "failing worker"(stage) {
        stage.record({ type: "trials", of: "dead letters" });
        return deadLetters.run(stage, async (number, isLast) => {
          const trial = await tryDeadLetters(new Worker(stage, `trial.dead-${number}`, ids), number === 1 || isLast);
          stage.record({ type: "dead letter trial", ...trial });
        });
      },
    },
    finish: () => Promise.all([seeks.finish(), deadLetters.finish()]),
  };
}

/** Back and forward in turn. Every third time it hangs up at once, and so does not learn whether the consumer moved. */
async function trySeek(worker: Worker, number: number, isQuick: boolean): Promise<SeekTrial> {
  const { stage, name, ids } = worker;
  const { url, token, random } = stage;
  await worker.call(PUT, { maxAttempts: null });
  const [held, ...others] = await worker.pullSome(4);
  const before = [...(await worker.settle(others, "ack")), ...(await worker.settle([held], "none"))];

  // At least one job is left after it.
  const position = random.pick(number % 2 === 0 ? ids.slice(4, -1) : ids.slice(0, 3));
  const request = { query: SEEK, variables: { name, id: String(position) } };
  const timeoutMs = number % 3 === 0 ? random.between(0, isQuick ? 0 : 10) : TIMEOUT_MS;
  const answer = dataOf(await post<Answer<unknown>>(`${url}/graphql`, request, token, timeoutMs));
  if (!isQuick) await sleep(random.between(0, 1000));

  const [oldAck] = await worker.settle([held], "ack");
  const { jobs: after } = await worker.workUntilDone(() => "ack");
  const outcome = { wasAnswered: answer !== undefined, tookOldAck: oldAck?.ok === true };
  await worker.call(DELETE);
  return { consumer: name, ids, before, position, ...outcome, after };
}

/** Some jobs always fail, and some succeed at their last attempt. Now and then a failure is a lease that lapses. */
async function tryDeadLetters(worker: Worker, isQuick: boolean): Promise<DeadLetterTrial> {
  const { stage, name, ids } = worker;
  const { random } = stage;
  const maxAttempts = random.between(2, 3);
  await worker.call(PUT, { maxAttempts });
  const { jobs: before } = await worker.workUntilDone(({ message, attempt }) => {
    const failures = [Number.POSITIVE_INFINITY, maxAttempts - 1, 0][ids.indexOf(Number(message.id)) % 3] as number;
    if (attempt > failures) return "ack";
    return !isQuick && random.oneIn(15) ? "none" : "nack";
  });
  if (!isQuick) await sleep(random.between(0, 1000));
  let { deadLetters } = await worker.state();
  const letters = deadLetters.map(({ message, attempts }) => ({ id: Number(message.id), attempts }));

  const after: Job[] = [];
  // Faults can use up a job's attempts a second time.
  while (deadLetters.length > 0) {
    await worker.call(REDRIVE);
    const done = await worker.workUntilDone(() => "ack");
    after.push(...done.jobs);
    ({ deadLetters } = done.state);
  }
  await worker.call(DELETE);
  return { consumer: name, ids, maxAttempts, before, letters, after };
}

/** The only worker of one consumer. It sends each call until it is answered. */
class Worker {
  constructor(
    readonly stage: Stage,
    readonly name: string,
    readonly ids: number[],
  ) {}

  call<Data>(query: string, variables: object = {}): Promise<Data> {
    return insist(this.stage, query, { name: this.name, ...variables });
  }

  async state(): Promise<State> {
    return (await this.call<{ consumer: State }>(STATE)).consumer;
  }

  async pullSome(limit: number): Promise<[Delivery, ...Delivery[]]> {
    for (;;) {
      const [first, ...others] = await this.#pull(limit);
      if (first !== undefined) return [first, ...others];
      await sleep(200);
    }
  }

  async settle(deliveries: Delivery[], verdict: Job["verdict"]): Promise<Job[]> {
    const query = `mutation ($receipts: [ID!]!) { settled: ${verdict}(receipts: $receipts) { ok } }`;
    const receipts = deliveries.map(({ receipt }) => receipt);
    const isSent = verdict !== "none" && receipts.length > 0;
    const { settled } = isSent ? await this.call<{ settled: { ok: boolean }[] }>(query, { receipts }) : { settled: [] };
    return deliveries.map(({ receipt, attempt, leaseEndsAt, message }, index) => ({
      id: Number(message.id),
      epoch: parseReceipts([receipt])[0]?.lease.epoch as number,
      attempt,
      verdict,
      ok: settled[index]?.ok ?? false,
      isInTime: this.stage.latestClock() < Date.parse(leaseEndsAt),
    }));
  }

  async workUntilDone(verdictOn: (delivery: Delivery) => Job["verdict"]): Promise<{ jobs: Job[]; state: State }> {
    const jobs: Job[] = [];
    for (;;) {
      const deliveries = await this.#pull(JOBS);
      const verdicts = deliveries.map(verdictOn);
      for (const verdict of new Set(verdicts))
        jobs.push(
          ...(await this.settle(
            deliveries.filter((_, index) => verdicts[index] === verdict),
            verdict,
          )),
        );
      const state = await this.state();
      if (Number(state.lastMessageId) >= (this.ids.at(-1) as number)) return { jobs, state };
      await sleep(deliveries.length === 0 ? 300 : 50);
    }
  }

  async #pull(limit: number): Promise<Delivery[]> {
    return (await this.call<{ pull: { deliveries: Delivery[] } }>(PULL, { limit })).pull.deliveries;
  }
}
