import { caller, startBroker } from "../broker.js";
import { httpClient } from "../clients.js";
import { TestClock } from "../clock.js";
import { eventually } from "../eventually.js";
import { Inbox } from "../inbox.js";

const GAP = "gap { afterId throughId reason }";
const DELIVERY = `receipt attempt leaseEndsAt ${GAP} message { id key payload }`;
const SETTLEMENT = "receipt ok leaseEndsAt";
const CONSUMER = `name topics filter promiscuous unackedOnly ordering ackTimeout maxAttempts backoff maxInFlight
  deleteWhenIdle user createdAt lastPolledAt lastMessageId backlog inFlight deadLetterCount
  lastGap { afterId throughId reason }`;

export const PULL = `mutation ($consumer: String!, $limit: Int, $wait: Duration, $ack: [ID!], $autoAck: Boolean) {
  pull(consumer: $consumer, limit: $limit, wait: $wait, ack: $ack, autoAck: $autoAck) {
    deliveries { ${DELIVERY} } acked { ${SETTLEMENT} } ${GAP}
  }
}`;

export const DELIVERIES = `subscription (
  $consumer: String!, $topics: [String!], $lastMessageId: ID, $prefetch: Int, $autoAck: Boolean
) {
  deliveries(
    consumer: $consumer, topics: $topics, lastMessageId: $lastMessageId, prefetch: $prefetch, autoAck: $autoAck
  ) { ${DELIVERY} }
}`;

export const payloadsOf = (deliveries) => deliveries.map(({ message }) => message.payload);
export const receiptsOf = (deliveries) => [deliveries].flat().map((delivery) => delivery.receipt ?? delivery);
export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, n) => first + n);

/** The API of one consumer over one client. Verdicts take deliveries or receipts, and give each `ok`. */
export function consumerApi(client, consumer = "workers") {
  const settle = (field: string, variables = "", args = "") => {
    const query = `mutation ($receipts: [ID!]! ${variables}) { ${field}(receipts: $receipts ${args}) { ok } }`;
    return async (deliveries, options = {}) =>
      (await client.run(query, { receipts: receiptsOf(deliveries), ...options })).map(({ ok }) => ok);
  };
  const clear = (field: string) => (messageIds?: string[]) =>
    client.run(
      `mutation ($consumer: String!, $messageIds: [ID!]) { ${field}(consumer: $consumer, messageIds: $messageIds) }`,
      { consumer, messageIds },
    );
  const pullResult = (options = {}) => client.run(PULL, { consumer, ...options });
  return {
    put: (input = {}) =>
      client.run(`mutation ($input: ConsumerInput!) { putConsumer(input: $input) { ${CONSUMER} } }`, {
        input: { name: consumer, ...input },
      }),
    get: () => client.run(`query ($consumer: String!) { consumer(name: $consumer) { ${CONSUMER} } }`, { consumer }),
    remove: () => client.run("mutation ($consumer: String!) { deleteConsumer(name: $consumer) }", { consumer }),
    seek: (to = {}) =>
      client.run(
        `mutation ($consumer: String!, $lastMessageId: ID, $since: DateTime) {
          seekConsumer(name: $consumer, lastMessageId: $lastMessageId, since: $since) { ${CONSUMER} }
        }`,
        { consumer, ...to },
      ),
    async deadLetters(page = {}) {
      const query = `query ($consumer: String!, $first: Int, $after: ID) {
        consumer(name: $consumer) { deadLetters(first: $first, after: $after) { attempts reason failedAt message { id payload } } }
      }`;
      return (await client.run(query, { consumer, ...page })).deadLetters;
    },
    pullResult,
    pull: async (options = {}) => (await pullResult(options)).deliveries,
    subscribe: (options = {}) => client.subscribe(DELIVERIES, { consumer, ...options }),
    ack: settle("ack"),
    nack: settle(
      "nack",
      "$delay: Duration, $reason: String, $retry: Boolean",
      "delay: $delay, reason: $reason, retry: $retry",
    ),
    release: settle("release"),
    extend: settle("extend", "$by: Duration", "by: $by"),
    redrive: clear("redrive"),
    discard: clear("discardDeadLetters"),
  };
}

/** Settings for counting looks. On Postgres a poll, which comes by the real clock, brings about one more. */
export const NO_POLL = { pollInterval: 3_600_000 };

/** A served broker on a test clock, with the consumer "workers" on the topic "jobs". */
export async function startConsumer(input = {}, settings = {}) {
  const clock = settings.clock ?? new TestClock();
  const started = await startBroker({ clock, ...settings });
  const client = started.connect();
  const api = consumerApi(client);
  await api.put({ topics: ["jobs"], ...input });
  return {
    ...started,
    ...api,
    clock,
    client,
    /** Publishes a job for each payload, and gives their ids. */
    publish: (...payloads) => client.publishAll(payloads.map((payload) => ({ topic: "jobs", payload }))),
    /** The same, with each payload's first letter as its key. */
    publishKeyed: (...payloads) =>
      client.publishAll(payloads.map((payload) => ({ topic: "jobs", key: payload[0], payload }))),
    /** What the clock will read in `ms`, as the API writes it. */
    timeIn: (ms: number) => new Date(clock.now() + ms).toISOString(),
  };
}

/** The number of rows that a consumer keeps. */
export async function storedRows(broker, name = "workers") {
  return Object.values((await broker.consumers.get(caller(), name)).counts).reduce((sum, count) => sum + count);
}

/** Records a broker's commands: the only sign that a worker has looked for work, found none and now waits. */
export function watchCommands(broker) {
  const { store } = broker.deps;
  const run = store.run.bind(store);
  const started: string[] = [];
  const looks = new Inbox();
  store.run = (name, ...rest) => {
    started.push(name);
    const output = run(name, ...rest);
    // A turn later, by when the broker has acted on the answer.
    if (name === "lease")
      output.then(
        (leased) => setImmediate(() => looks.push(leased)),
        () => {},
      );
    return output;
  };
  return { started, looks };
}

/** Resolves when a lease of this length, taken now, has lapsed. So would any earlier one that nobody extended. */
export async function outlastLease(url: string, ackTimeout: string) {
  const witness = consumerApi(httpClient(url), "witness");
  await witness.put({ topics: [">"], lastMessageId: "0", ackTimeout, maxInFlight: 1, backoff: ["1ms"] });
  const [{ message }] = await witness.pull({ limit: 1 });
  const isBack = async () => (await witness.pull({ limit: 1, wait: "10s" }))[0]?.message.id === message.id;
  await eventually(isBack).toBe(true);
}
